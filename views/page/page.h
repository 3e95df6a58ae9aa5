/* What a view makes of a workspace and a query. The explorer and every writer draw the same page.
 */
#pragma once

#include "model/core/verdict.h"
#include "model/workspace.h"
#include "views/page/field.h"
#include "views/page/lines.h"
#include "views/page/query.h"

typedef struct View View;

#define ROOT_ROW UINT64_MAX
typedef ARRAY(RowId) RowIds;

enum { ALL_LEVELS = UINT16_MAX };

typedef enum { FOR_ALL, FOR_PEOPLE, FOR_SCRIPTS } Audience;

typedef struct {
    const char *key;   /* in --sort, JSON and CSV */
    const char *title; /* NULL for a column that only scripts get */
    /* Text that it builds goes into `scratch`, which is empty on entry. */
    Cell (*get)(const Page *page, RowId row, Text *scratch);
    int width;       /* 0 for the one column that takes the rest, and that shows a tree's depth */
    int needs;       /* for that column, if its names are short: the room that they take */
    int least_width; /* to which it shrinks, with brief cells, before a name is cut; 0 if none */
    int drop_rank;   /* on a narrow screen the highest goes first; 0 stays */
    Audience audience;
    bool left;    /* aligned left, and sorted rising, as text is */
    bool rising;  /* sorted rising, though aligned right */
    bool is_name; /* shortened as a method's name is */
    bool zero_is_unknown;
    const char *help;
    /* In place of `get`: a field, or one getter for a run of columns. */
    ColumnField field;
    Cell (*get_nth)(const Page *page, RowId row, size_t nth, Text *scratch);
    size_t nth;
} Column;

/* Where Enter leads. The query is a copy for the view to edit; its command may change. */
typedef struct {
    Query query;
    const char *select; /* the identity of the row to select there, or NULL */
} Jump;

typedef struct {
    /* Appends the rows below `parent`, in the order that breaks ties. If NULL, the rows are
     * those below the page's `row_count` that --filter keeps. */
    void (*children)(const Page *page, RowId parent, RowIds *out);
    /* The full name, which is searched and copied, and finds the row again after a rebuild. */
    const char *(*identity)(const Page *page, RowId row, Text *scratch);
    /* The rest may be NULL. */
    bool (*has_children)(const Page *page, RowId row);
    void (*detail)(const Page *page, RowId row, Lines *out); /* the first line is its title */
    bool (*open)(const Page *page, RowId row, Jump *jump);   /* false shows the detail instead */
    bool (*is_minor)(const Page *page, RowId row);           /* text and Markdown leave it folded */
    /* Typed values, which only JSON can hold. */
    void (*values)(const Page *page, RowId row, Arena *arena, EventFields *out);
} RowSource;

typedef struct {
    double breadth; /* at least the sum of its children's */
    const char *name, *shortest_name, *badge;
    Tone tone;
} FlameBox;

/* Activity from the start of a trace to its end, in equal steps. */
typedef struct {
    int64_t duration;
    size_t step_count;
    double *weights;
    bool *chosen;       /* within the scope */
    const char *label;  /* for the weights; may be NULL */
    double *heap_sizes; /* drawn above them; may be NULL */
} Timeline;

typedef struct {
    const char *key;
    Cell value;
} Fact;

/* Something worth opening, for the overview. */
typedef struct {
    const char *text;
    Tone tone;
    const char *select;   /* the identity of its row, or NULL */
    const Option *option; /* to set on the way there, or NULL */
    const char *value;
    double share; /* of the time that it is about, which ranks it; 0 when it has none */
    const char *cause, *remedy; /* each may be NULL */
} Finding;

typedef struct {
    const Input *input;
    bool as_base;
} PageInput;

typedef struct {
    void *storage;
    void (*release)(void *storage);
} PageBlock;

struct Page {
    const View *view;
    const Workspace *workspace;
    Query query; /* its own copy */
    Arena arena;

    ARRAY(PageInput) inputs; /* what it shows */
    const char *subtitle;    /* about those inputs */
    ARRAY(Fact) summary;     /* for scripts */
    Lines headline;          /* the same for people; keep each line within 78 columns */
    Verdicts verdicts;
    Notes warnings;
    ARRAY(Finding) findings;
    size_t lead_lines;   /* how much of the headline the overview repeats */
    bool lists_warnings; /* its rows already give them */

    ARRAY(Column) columns;
    const char *sort_key;  /* the default; NULL keeps the rows in their own order */
    const RowSource *rows; /* NULL when there are none */
    size_t row_count;
    const char *empty;    /* why there are no rows, and what would give some */
    bool lacks_input;     /* no input suits the view: an error in batch */
    bool names_methods;   /* identities are method names, so the selection follows between panes */
    bool spans_processes; /* without --process, its scope is every process and not the focus */
    bool is_tree;         /* a search looks below the first level too */
    bool lists_all;       /* text and Markdown give every row, as with --top 0 */
    bool shows_details;   /* text and Markdown give each detail, as with --detail */
    unsigned open_depth;  /* levels that a writer opens unless --depth is given */

    unsigned screen_depth; /* the same for the explorer */

    /* If set, the explorer draws the tree as a flame graph. Without `scratch`, only the breadth. */
    FlameBox (*flame_box)(const Page *page, RowId row, Text *scratch);
    Timeline *timeline;               /* may be NULL */
    const struct CallTree *call_tree; /* for the stack exports; may be NULL */

    void *state; /* the view's, from page_new_state */
    ARRAY(PageBlock) blocks;
};

/* An empty page. `workspace` is NULL for one that shows no inputs. */
NEVER_NULL Page *page_new(const View *view, const Workspace *workspace, const Query *query);
void page_free(Page *page); /* accepts NULL */
/* Zeroed storage that the page frees, also after a failed build. Before that it calls `release`,
 * which may be NULL, to free what the storage points to; the newest goes first. */
NEVER_NULL void *page_alloc(Page *page, size_t size, void (*release)(void *storage));
/* The same for the page's one state. */
NEVER_NULL void *page_new_state(Page *page, size_t size, void (*release)(void *state));
void page_add_columns(Page *page, const Column *columns, size_t count);
const Column *page_column(const Page *page, const char *key); /* NULL when absent */
void page_add_fact(Page *page, const char *key, Cell value);  /* copies the value's text */
PRINTF_LIKE(3, 4) void page_warn(Page *page, const char *id, const char *format, ...);
/* Unless the page has that text already. It copies both. */
void page_warn_once(Page *page, const char *id, const char *text);
/* If the option is set, says that it has no effect `when`, as in "with --history". */
void page_warn_unused(Page *page, const Option *option, const char *when);
void page_drop_warnings(Page *page, bool (*is_beside_the_point)(const Note *note));
/* The result is valid until the next finding is added. */
PRINTF_LIKE(3, 4) Finding *page_add_finding(Page *page, Tone tone, const char *format, ...);

/* `scratch` is emptied first, and holds the cell's text afterwards. */
Cell page_cell(const Page *page, const Column *column, RowId row, Text *scratch);
void page_children(const Page *page, RowId parent, RowIds *out); /* appends them, unsorted */
const char *page_identity(const Page *page, RowId row, Text *scratch);

/* Whether --filter keeps this text, or the row by its identity. */
bool page_keeps(const Page *page, const char *text);
bool page_keeps_row(const Page *page, RowId row);

/* Leads to the command's page without its own options, which might hide the row; gates stay. */
void jump_to(Jump *jump, const char *command, const char *select);

Tone page_status_tone(Status status);
const char *page_verdict_short_id(const Verdict *verdict); /* without its command */
/* Adds a line such as "PASS  require-r2r: Reader: all 3 ...". */
void page_describe_verdict(const Verdict *verdict, Lines *out);
