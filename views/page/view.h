/* A view is a command, and if it has a digit also a pane. Those without one share a pane that has
 * no tab, and that rows of the others lead to. */
#pragma once

#include "views/page/key_meaning.h"
#include "views/page/options.h"
#include "views/page/page.h"

typedef enum {
    KEY_CYCLES,  /* steps through the option's choices, or toggles one without a value */
    KEY_PROMPTS, /* asks for the option's value */
    KEY_ACTS,
} KeyKind;

typedef struct {
    KeyMeaning meaning;
    KeyKind kind;
    const Option *option;
    const char *help;
    /* For KEY_ACTS. `row` is ROOT_ROW when there is none. Returns whether it changed the query;
     * either way it may leave a message. With neither, the key does what it does in every pane. */
    bool (*act)(const Page *page, RowId row, Jump *jump, Text *message);
    /* In place of that, where keys differ only in their `option`. */
    bool (*act_with)(const Page *page, RowId row, Jump *jump, const Option *option, Text *message);
    bool hinted; /* the last line offers it */
    bool drills; /* Esc undoes it */
    bool needs_no_input;
    bool compares; /* the last line offers it only when there are several inputs */
} ViewKey;

struct View {
    const char *command;
    const char *title;
    char digit;
    const char *arguments;        /* for the usage line */
    const char *purpose;          /* one line */
    const Option *const *options; /* ends with NULL */
    const Option *first_word;     /* the option that a word before the paths sets; may be NULL */
    const ViewKey *keys;          /* ends with a zeroed key; may be NULL */
    bool lists_events;            /* needs the input's bytes again */
    bool feeds_overview;          /* its findings and verdicts show there */
    bool gathers_verdicts;        /* from the pages of other views */
    /* A pane has a tab when an input suits one of its views. Views in a row that have one digit
     * share a pane, which opens on one that has an input. */
    bool (*suits)(const Input *input);
    /* If set, the pane is there only for a workspace that this accepts. */
    bool (*is_offered)(const Workspace *workspace);
    /* On failure the page is freed by the caller. */
    bool (*build)(Page *page, Error *error);
};

/* In a list that ends with NULL. NULL when absent. */
const View *view_among(const View *const *views, const char *command);
/* The view's own options, then those of every view. NULL past the last. */
const Option *view_nth_option(const View *view, size_t n);
const Option *view_option(const View *view, const char *name); /* NULL when absent */
bool view_key_act(const ViewKey *key, const Page *page, RowId row, Jump *jump, Text *message);
/* The query's command must be the view's. NULL on failure. */
Page *view_build(const View *view, const Workspace *workspace, const Query *query, Error *error);
