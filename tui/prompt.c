#include "tui/prompt.h"

#include <string.h>

#include "model/core/unicode.h"
#include "tui/screen.h"
#include "tui/terminal.h"

/* Past these, the result waits for Enter, so that typing never lags. */
enum { SLOWEST_LIVE_BUILD_MS = 150, MOST_ROWS_SEARCHED_LIVE = 300000 };

typedef struct Prompt Prompt;
struct Prompt {
    const char *label;
    Text typed;
    const char *help; /* shown while there is no message; may be NULL */
    void (*changed)(Session *session, Prompt *prompt);  /* may be NULL */
    void (*complete)(Session *session, Prompt *prompt); /* for Tab; may be NULL */
};

static void erase_back(Text *typed, bool whole_word)
{
    size_t len = typed->len;
    while (len > 0 && (typed->data[--len] & 0xC0) == 0x80)
        continue;
    while (whole_word && len > 0 && !strchr(" .", typed->data[len - 1]))
        len--;
    text_truncate(typed, len);
}

static bool edit(Session *session, Prompt *prompt, int key)
{
    if (key == FUNCTION_KEY(KEY_BACKSPACE) || key == CONTROL('W'))
        erase_back(&prompt->typed, key == CONTROL('W'));
    else if (key == CONTROL('U'))
        text_clear(&prompt->typed);
    else if (key == '\t' && prompt->complete)
        prompt->complete(session, prompt);
    else if (key >= ' ' && key < FUNCTION_KEY(0))
        utf8_add(&prompt->typed, (uint32_t)key);
    else
        return false;
    return true;
}

/* True for Enter, false for Esc. */
static bool ask(Session *session, Prompt *prompt)
{
    Text note = {0};
    int key = KEY_NONE;
    curs_set(1);
    for (bool edited = false; key != '\r' && key != KEY_ESCAPE && key != KEY_QUIT_NOW;) {
        if (edited && prompt->changed)
            prompt->changed(session, prompt);
        text_clear(&note);
        text_add(&note, session->message.len || !prompt->help ? text_str(&session->message)
                                                              : prompt->help);
        text_clear(&session->message);
        screen_draw(session);
        screen_draw_footer(prompt->label, text_str(&prompt->typed), text_str(&note));
        refresh();
        /* Keys that have piled up are taken together. */
        edited = false;
        for (key = terminal_wait_key(); key >= 0 && key != '\r' && key != KEY_ESCAPE;
             key = terminal_poll_key())
            edited |= edit(session, prompt, key);
    }
    curs_set(0);
    text_free(&note);
    session->quitting |= key == KEY_QUIT_NOW;
    return key == '\r';
}

bool prompt_text(Session *session, const char *label, Text *answer)
{
    Prompt prompt = {.label = label};
    text_add(&prompt.typed, text_str(answer));
    bool accepted = ask(session, &prompt);
    if (accepted) {
        text_clear(answer);
        text_add(answer, text_str(&prompt.typed));
    }
    text_free(&prompt.typed);
    return accepted;
}

bool prompt_yes(Session *session, const char *question)
{
    int key = KEY_NONE;
    text_clear(&session->message);
    do {
        screen_draw(session);
        screen_draw_footer(question, "", "");
        refresh();
        key = terminal_wait_key();
    } while (key == FUNCTION_KEY(KEY_RESIZE));
    session->quitting |= key == KEY_QUIT_NOW;
    return key == 'y' || key == 'Y';
}

static void search_typed(Session *session, Prompt *prompt)
{
    search_set_pattern(&session->search, text_str(&prompt->typed));
    if (prompt->typed.len)
        search_step(&session->search, &session->pane->list, SEARCH_FROM_HERE, &session->message);
}

void prompt_search(Session *session)
{
    Pane *pane = session->pane;
    if (!pane->page)
        return;
    Prompt prompt = {"/", .changed = pane->list.outline.rows.count <= MOST_ROWS_SEARCHED_LIVE
                                         ? search_typed
                                         : NULL};
    ListPlace start = list_place(&pane->list);
    if (ask(session, &prompt)) {
        search_typed(session, &prompt);
    } else if (prompt.changed) {
        list_free(&pane->list);
        pane->list = list_build(pane->page, &start);
    }
    list_place_free(&start);
    text_free(&prompt.typed);
}

/* An empty value clears the option, or toggles one that takes none. */
static void set_option(Session *session, const Option *option, const char *value)
{
    Error error;
    bool clears = !*value && (option->kind != VALUE_NONE || query_has(&session->query, option));
    if (!clears && !option_check(option, value, &error)) {
        session_say(session, "%s", error.message);
        return;
    }
    Query query = query_copy(&session->query);
    if (clears)
        query_unset(&query, option);
    else
        query_set(&query, option, value);
    if (session_apply(session, query) && option == &OPTION_SORT && session->pane->page &&
        !outline_check_sort(session->pane->page, &error))
        session_say(session, "%s", error.message);
}

static void filter_typed(Session *session, Prompt *prompt)
{
    if (session->pane->build_ms <= SLOWEST_LIVE_BUILD_MS)
        set_option(session, &OPTION_FILTER, text_str(&prompt->typed));
}

void prompt_value(Session *session, const Option *option)
{
    const char *current = option->repeats ? NULL : query_text(&session->query, option);
    char *before = xstrdup(current ? current : "");
    Text label = {0};
    text_printf(&label, "%s: ", option->name);
    Prompt prompt = {text_str(&label), .help = option->help,
                     .changed = option == &OPTION_FILTER ? filter_typed : NULL};
    text_add(&prompt.typed, before);
    bool accepted = ask(session, &prompt);
    const char *value = accepted ? text_str(&prompt.typed) : before;
    bool in_force = !option->repeats && (*value ? query_is(&session->query, option, value)
                                                : !query_has(&session->query, option));
    if (!in_force && (accepted || prompt.changed))
        set_option(session, option, value);
    text_free(&prompt.typed);
    text_free(&label);
    free(before);
}

static Slice typed_name(const Prompt *prompt)
{
    Slice name = slice_trim(text_slice(&prompt->typed));
    while (slice_starts(name, "-"))
        name = slice_from(name, 1);
    return slice_until(name, MIN(slice_find(name, " "), slice_find(name, "=")));
}

/* Lists the options that start as typed; returns the only one, or NULL. */
static const Option *candidates(const View *view, Slice typed, Text *names)
{
    const Option *option = NULL;
    const Option *only = NULL;
    size_t count = 0;
    for (size_t n = 0; (option = view_nth_option(view, n)); n++) {
        if (slice_is(typed, option->name))
            return option;
        if (strncmp(option->name, typed.data, typed.len) == 0) {
            text_printf(names, "%s%s", count++ ? " " : "", option->name);
            only = option;
        }
    }
    return count == 1 ? only : NULL;
}

static void hint_option(Session *session, Prompt *prompt)
{
    const Option *option = candidates(session->pane->view, typed_name(prompt), &session->message);
    if (option)
        session_say(session, "%s %s", option->name,
                    option->choices      ? option->choices
                    : option->value_name ? option->value_name
                                         : "");
}

static void complete_option(Session *session, Prompt *prompt)
{
    const Option *option = candidates(session->pane->view, typed_name(prompt), &session->message);
    text_clear(&session->message);
    if (option && !strchr(text_str(&prompt->typed), ' ')) {
        text_clear(&prompt->typed);
        text_printf(&prompt->typed, "%s ", option->name);
    }
}

void prompt_option(Session *session)
{
    Prompt prompt = {":", .changed = hint_option, .complete = complete_option};
    hint_option(session, &prompt);
    if (ask(session, &prompt) && typed_name(&prompt).len) {
        Slice name = typed_name(&prompt);
        const Option *option = candidates(session->pane->view, name, &session->message);
        Slice value = slice_trim(slice_from(slice_of(name.data), name.len + 1));
        char *copy = xstrndup(value.data, value.len);
        text_clear(&session->message);
        if (option)
            set_option(session, option, copy);
        else
            session_say(
                session,
                "This pane has no option '%.*s', or several start so. Press ? for the list.",
                (int)name.len, name.data);
        free(copy);
    }
    text_free(&prompt.typed);
}
