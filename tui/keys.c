#include "tui/keys.h"

#include <string.h>

#include "tui/terminal.h"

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
    {ACTION_HOTTEST, {'e'}, .help = "follow the first child all the way down"},
    {ACTION_OPEN, {'\r'}, "open the row: a method's page, or the whole detail", "open"},
    {ACTION_BACK, {KEY_ESCAPE, F(BACKSPACE)}, .help = "clear the filter, or go back"},
    {ACTION_SEARCH, {'/'}, "search", "search"},
    {ACTION_NEXT_MATCH, {'n'}, .help = "the next match"},
    {ACTION_PREVIOUS_MATCH, {'N'}, .help = "the match before"},
    {ACTION_FILTER, {'\\'}, "keep only the rows that match", "filter"},
    {ACTION_SORT_LEFT, {'<'}, .help = "sort by the column to the left"},
    {ACTION_SORT_RIGHT, {'>'}, "sort by the column to the right", "sort"},
    {ACTION_REVERSE, {'I'}, .help = "reverse the order"},
    {ACTION_OPTION, {':'}, .help = "set an option, as in :from 1.5s; with no value, clear it"},
    {ACTION_TIME_RANGE, {'T'}, .help = "choose a range on the timeline"},
    {ACTION_NEXT_PANE,
     {'\t'},
     .help = "the next pane with data; a digit goes to its own, or says what would fill it"},
    {ACTION_PREVIOUS_PANE, {F(BTAB)}, .help = "the pane before"},
    {ACTION_DETAIL, {'d'}, .help = "hide or show the detail"},
    {ACTION_WHOLE_DETAIL, {'V'}, .help = "the row's whole detail"},
    {ACTION_VERDICTS, {'v'}, .help = "the summary, verdicts and warnings in full"},
    {ACTION_COPY, {'y'}, .help = "copy the row's full name"},
    {ACTION_COMMAND, {'Y'}, "show and copy the batch command for this screen", "command"},
    {ACTION_RELOAD, {'R', FUNCTION_KEY(KEY_F(5))}, .help = "load the files again"},
    {ACTION_REDRAW, {CONTROL('L')}, .help = "repaint"},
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

static void add_entry(Lines *out, const char *label, const char *help)
{
    enum { LABEL_WIDTH = 22 };
    lines_add(out, TONE_ACCENT, "  %-*s", LABEL_WIDTH, label);
    lines_extend(out, TONE_PLAIN, " %s", help);
    out->lines.items[out->lines.count - 1].hang = LABEL_WIDTH + 3;
}

static void add_heading(Lines *out, const char *heading)
{
    lines_add(out, TONE_PLAIN, "%s", "");
    lines_add(out, TONE_STRONG, "%s", heading);
}

static void explain_columns(const Page *page, Lines *out)
{
    size_t explained = 0;
    for (size_t i = 0; i < page->columns.count; i++) {
        const Column *column = &page->columns.items[i];
        if (!column->help || column->audience == FOR_SCRIPTS)
            continue;
        if (explained++ == 0)
            add_heading(out, "Columns");
        add_entry(out, column->title, column->help);
    }
}

void keys_help(const View *view, const ExplorerActions *actions, const Page *page, Lines *out)
{
    lines_add(out, TONE_STRONG, "%s: %s", view->title, view->purpose);
    if (page)
        explain_columns(page, out);
    if (view->keys)
        add_heading(out, "Keys of this pane");
    for (const ViewKey *own = view->keys; own && own->meaning; own++)
        add_entry(out, (char[]){key_meaning_key(own->meaning), '\0'}, own->help);
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if (is_own(view, *handed))
            add_entry(out, (char[]){key_meaning_key((*handed)->meaning), '\0'}, (*handed)->help);
    add_heading(out, "In every pane");
    Text label = {0};
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        text_clear(&label);
        for (size_t n = 0; n < COUNT_OF(bindings[i].keys) && bindings[i].keys[n]; n++) {
            text_separate(&label, " ");
            add_key_name(&label, bindings[i].keys[n]);
        }
        add_entry(out, text_str(&label), bindings[i].help);
    }
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if (!(*handed)->command)
            add_entry(out, (char[]){key_meaning_key((*handed)->meaning), '\0'}, (*handed)->help);
    add_heading(out, "Options of this pane, to type after :");
    for (const Option *const *option = view->options; *option; option++) {
        text_clear(&label);
        text_printf(&label, "%s %s", (*option)->name,
                    (*option)->value_name ? (*option)->value_name : "");
        add_entry(out, text_str(&label), (*option)->help);
    }
    text_free(&label);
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
                int width, Text *out)
{
    const char *always = actions->went_back ? "Esc back  ? help  q quit" : "? help  q quit";
    size_t room = (size_t)MAX(width - (int)strlen(always), 0);
    for (const ViewKey *own = view->keys; own && own->meaning; own++)
        if (own->hinted && (!own->compares || workspace->inputs.count > 1))
            add_meaning(out, own->meaning, room);
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if ((*handed)->hinted && is_own(view, *handed))
            add_meaning(out, (*handed)->meaning, room);
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].hint)
            add_hint(out, bindings[i].keys[0], bindings[i].hint, room);
    for (const ExplorerKey *const *handed = actions->keys; *handed; handed++)
        if ((*handed)->hinted && !(*handed)->command)
            add_meaning(out, (*handed)->meaning, room);
    text_add(out, always);
}
