#include "tui/keys.h"

#include <string.h>

#include "tui/terminal.h"
#include "views/page/table.h"

#define F(name) FUNCTION_KEY(KEY_##name)

typedef struct {
    Action action;
    int keys[3];
    const char *help;
    const char *hint; /* for the last line, or NULL */
} Binding;

static const Binding bindings[] = {
    {ACTION_UP, {F(UP), 'k'}, .help = "up"},
    {ACTION_DOWN, {F(DOWN), 'j'}, .help = "down"},
    {ACTION_PAGE_UP, {F(PPAGE), CONTROL('B')}, .help = "a page up"},
    {ACTION_PAGE_DOWN, {F(NPAGE), CONTROL('F'), ' '}, .help = "a page down"},
    {ACTION_HALF_UP, {CONTROL('U')}, .help = "half a page up"},
    {ACTION_HALF_DOWN, {CONTROL('D')}, .help = "half a page down"},
    {ACTION_FIRST, {F(HOME), 'g'}, .help = "the first row"},
    {ACTION_LAST, {F(END), 'G'}, .help = "the last row"},
    {ACTION_OPEN_ROW, {F(RIGHT), 'l', '+'}, .help = "unfold the row"},
    {ACTION_CLOSE_ROW, {F(LEFT), 'h', '-'}, .help = "fold the row, or go to its parent"},
    {ACTION_OPEN_ALL, {'*'}, .help = "unfold all below the row"},
    {ACTION_HOTTEST, {'e'}, .help = "unfold the hottest path below the row"},
    {ACTION_OPEN,
     {'\r'},
     "open the row: its evidence, its method's page, or its whole detail",
     "open"},
    {ACTION_BACK, {KEY_ESCAPE, F(BACKSPACE)}, .help = "clear the filter, or go back"},
    {ACTION_SEARCH, {'/'}, "search", "search"},
    {ACTION_NEXT_MATCH, {'n'}, .help = "the next match"},
    {ACTION_PREVIOUS_MATCH, {'N'}, .help = "the previous match"},
    {ACTION_FILTER, {'\\'}, "keep only the rows that match", "filter"},
    {ACTION_SORT_LEFT, {'<'}, .help = "sort by the column to the left"},
    {ACTION_SORT_RIGHT, {'>'}, "sort by the column to the right", "sort"},
    {ACTION_REVERSE, {'I'}, .help = "reverse the order"},
    {ACTION_OPTION, {':'}, .help = "set an option, as in :from 1.5s; with no value, clear it"},
    {ACTION_TIME_RANGE, {'T'}, .help = "choose a time range on the timeline"},
    {ACTION_NEXT_PANE,
     {'\t'},
     .help =
         "the next pane. A digit goes straight to its pane; one without data says how to get some"},
    {ACTION_PREVIOUS_PANE, {F(BTAB)}, .help = "the previous pane"},
    {ACTION_DETAIL, {'d'}, .help = "hide or show the detail"},
    {ACTION_WHOLE_DETAIL, {'V'}, .help = "show the row's whole detail"},
    {ACTION_VERDICTS, {'v'}, .help = "show the summary, verdicts and warnings in full"},
    {ACTION_COPY, {'y'}, .help = "copy the row's full name"},
    {ACTION_COMMAND,
     {'Y'},
     "show and copy the command that prints this screen, for a script",
     "command"},
    {ACTION_RELOAD, {'R', FUNCTION_KEY(KEY_F(5))}, .help = "load the files again"},
    {ACTION_REDRAW, {CONTROL('L')}, .help = "redraw the screen"},
    {ACTION_HELP, {'?', FUNCTION_KEY(KEY_F(1))}, .help = "this help"},
    {ACTION_QUIT, {'q'}, .help = "quit"},
};

Action action_of_key(int key)
{
    for (size_t i = 0; key && i < COUNT_OF(bindings); i++)
        for (size_t n = 0; n < COUNT_OF(bindings[i].keys); n++)
            if (bindings[i].keys[n] == key)
                return bindings[i].action;
    return ACTION_NONE;
}

const ViewKey *keys_of_view(const View *view, int key)
{
    for (const ViewKey *own = view->keys; own && own->meaning; own++)
        if (key_meaning_key(own->meaning) == key)
            return own;
    return NULL;
}

static bool is_own(const View *view, const ExplorerKey *key)
{
    return key->command && strcmp(key->command, view->command) == 0;
}

const ExplorerKey *keys_handed(const View *view, const ExplorerActions *actions, int key)
{
    const ExplorerKey *found = NULL;
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if (key_meaning_key((*handed)->meaning) == key &&
            (is_own(view, *handed) || (!(*handed)->command && !found)))
            found = *handed;
    return found;
}

size_t keys_position_after(Action action, size_t position, size_t last, size_t page_height)
{
    size_t step = action <= ACTION_DOWN        ? 1
                  : action <= ACTION_PAGE_DOWN ? page_height
                  : action <= ACTION_HALF_DOWN ? (page_height + 1) / 2
                                               : last;
    position = MIN(position, last);
    if (action == ACTION_UP || action == ACTION_PAGE_UP || action == ACTION_HALF_UP ||
        action == ACTION_FIRST)
        return position - MIN(step, position);
    if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN || action == ACTION_HALF_DOWN ||
        action == ACTION_LAST)
        return MIN(position + step, last);
    return position;
}

static void add_key_name(Text *out, int key)
{
    static const struct {
        int key;
        const char *name;
    } names[] = {
        {F(UP), "Up"},
        {F(DOWN), "Down"},
        {F(LEFT), "Left"},
        {F(RIGHT), "Right"},
        {F(PPAGE), "PgUp"},
        {F(NPAGE), "PgDn"},
        {F(HOME), "Home"},
        {F(END), "End"},
        {F(BACKSPACE), "Backspace"},
        {F(BTAB), "Shift-Tab"},
        {FUNCTION_KEY(KEY_F(1)), "F1"},
        {FUNCTION_KEY(KEY_F(5)), "F5"},
        {'\r', "Enter"},
        {'\t', "Tab"},
        {' ', "Space"},
        {KEY_ESCAPE, "Esc"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].key == key) {
            text_add(out, names[i].name);
            return;
        }
    }
    text_printf(out, key < ' ' ? "Ctrl-%c" : "%c", key < ' ' ? key + '@' : key);
}

typedef struct {
    const char *label, *help;
} HelpEntry;

/* The entries of one heading, whose texts line up. */
typedef struct {
    ARRAY(HelpEntry) entries;
    Arena arena;
} HelpSection;

static void add_entry(HelpSection *section, const char *label, const char *help)
{
    ARRAY_PUSH(section->entries, (HelpEntry){arena_strdup(&section->arena, label), help});
}

static void add_key_entry(HelpSection *section, KeyMeaning meaning, const char *help)
{
    add_entry(section, (char[]){key_meaning_key(meaning), '\0'}, help);
}

/* Leaves the section empty, for the next. */
static void write_section(HelpSection *section, const char *heading, Lines *out)
{
    int width = 0;
    for (size_t i = 0; i < section->entries.count; i++)
        width = MAX(width, display_width(slice_of(section->entries.items[i].label)));
    if (section->entries.count) {
        lines_add(out, TONE_PLAIN, "%s", "");
        lines_add(out, TONE_STRONG, "%s", heading);
    }
    for (size_t i = 0; i < section->entries.count; i++) {
        const HelpEntry *entry = &section->entries.items[i];
        lines_add(out, TONE_ACCENT, "  %s%*s", entry->label,
                  width - display_width(slice_of(entry->label)), "");
        lines_extend(out, TONE_PLAIN, "  %s", entry->help);
        ARRAY_LAST(out->lines).hang = width + 4;
    }
    ARRAY_FREE(section->entries);
    arena_free(&section->arena);
}

static void add_columns(HelpSection *section, const Page *page, const Table *table,
                        bool those_shown)
{
    /* In the order of the screen, where the flexible column is last. */
    for (int flexible = 0; flexible < 2; flexible++) {
        for (size_t i = 0; i < page->columns.count; i++) {
            const Column *column = &page->columns.items[i];
            bool is_shown = false;
            for (size_t n = 0; n < table->columns.count; n++)
                is_shown |= table->columns.items[n].column == column;
            if (column->help && column->audience != FOR_SCRIPTS && is_shown == those_shown &&
                (column->width == 0) == flexible)
                add_entry(section, *column->title ? column->title : "(no title)", column->help);
        }
    }
}

static void explain_page(const Outline *outline, int width, Lines *out)
{
    HelpSection section = {0};
    const Page *page = outline->page;
    if (page->flame_box) {
        add_entry(&section, "Box", "a method; those that it calls are below it");
        add_entry(&section, "Width", "its total, which includes what it calls");
        add_entry(&section, "Colour",
                  "green for precompiled code, amber for unoptimised or unresolved, blue for "
                  "optimised by the JIT, grey for native");
        add_entry(&section, "+1.5",
                  "with a baseline: the change of its share in percentage points; then red grew "
                  "and green shrank");
        write_section(&section, "The flame graph", out);
    } else {
        Table table = table_fit(outline, width, terminal_charset());
        add_columns(&section, page, &table, true);
        write_section(&section, "Columns", out);
        add_columns(&section, page, &table, false);
        write_section(&section, "Columns that are empty, or need a wider screen", out);
        table_free(&table);
    }
}

static void add_common_keys(HelpSection *section, const ExplorerActions *actions)
{
    Text label = {0};
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        text_clear(&label);
        for (size_t n = 0; n < COUNT_OF(bindings[i].keys) && bindings[i].keys[n]; n++) {
            text_separate(&label, " ");
            add_key_name(&label, bindings[i].keys[n]);
        }
        add_entry(section, text_str(&label), bindings[i].help);
    }
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if (!(*handed)->command)
            add_key_entry(section, (*handed)->meaning, (*handed)->help);
    text_free(&label);
}

void keys_help(const View *view, const ExplorerActions *actions, const Outline *outline,
               int list_width, Lines *out)
{
    HelpSection section = {0};
    lines_add(out, TONE_STRONG, "%s: %s", view->title, view->purpose);
    if (outline)
        explain_page(outline, list_width, out);
    for (const ViewKey *own = view->keys; own && own->meaning; own++)
        add_key_entry(&section, own->meaning, own->help);
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if (is_own(view, *handed))
            add_key_entry(&section, (*handed)->meaning, (*handed)->help);
    write_section(&section, "Keys of this pane", out);
    add_common_keys(&section, actions);
    write_section(&section, "In every pane", out);
    for (const Option *const *option = view->options; *option; option++)
        add_entry(&section,
                  arena_printf(&section.arena, "%s %s", (*option)->name,
                               (*option)->value_name ? (*option)->value_name : ""),
                  (*option)->help);
    write_section(&section, "Options of this pane, to type after :", out);
}

static void add_hint(Text *out, int key, const char *hint, size_t room)
{
    size_t before = out->len;
    add_key_name(out, key);
    text_printf(out, " %s  ", hint);
    if (out->len > room)
        text_truncate(out, before);
}

static void add_meaning(Text *out, KeyMeaning meaning, size_t room)
{
    add_hint(out, key_meaning_key(meaning), key_meaning_word(meaning), room);
}

void keys_hints(const View *view, const ExplorerActions *actions, const Workspace *workspace,
                bool has_rows, int width, Text *out)
{
    enum { WIDE = 120 };
    const char *always = actions->went_back ? "Esc back  ? help  q quit" : "? help  q quit";
    size_t room = (size_t)MAX(width - (int)strlen(always), 0);
    for (const ViewKey *own = view->keys; own && own->meaning; own++)
        if (own->hinted && (!own->compares || workspace->inputs.count > 1))
            add_meaning(out, own->meaning, room);
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if ((*handed)->hinted && is_own(view, *handed))
            add_meaning(out, (*handed)->meaning, room);
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].hint && has_rows)
            add_hint(out, bindings[i].keys[0], bindings[i].hint, room);
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if ((*handed)->hinted && !(*handed)->command)
            add_meaning(out, (*handed)->meaning, room);
    /* A wide screen has room for the pane's other keys. */
    for (const ViewKey *own = view->keys; own && own->meaning && width >= WIDE; own++)
        if (!own->hinted && has_rows)
            add_meaning(out, own->meaning, room);
    text_add(out, always);
}
