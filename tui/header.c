#include "tui/header.h"

#include <string.h>

#include "model/core/number.h"
#include "views/registry.h"

enum { HEIGHT_FOR_TWO_ROWS_OF_TABS = 20, WIDEST_TAB = 14 };

static void draw_title(const Session *session)
{
    const Page *page = session->pane->page;
    Text warnings = {0};
    if (page && page->warnings.count)
        text_printf(&warnings, " %s (v) ",
                    show_counted((double)page->warnings.count, "warning").text);
    int room = COLS - (int)warnings.len;
    attr_t badge = terminal_box_attributes(TONE_DOUBT, false);
    terminal_draw_fill(0, 0, COLS, " ", A_REVERSE);
    int used = terminal_draw_text(0, 0, room, " clrlens  ", A_REVERSE | A_BOLD);
    terminal_draw_text(0, used, room - used, page ? page->subtitle : "", A_REVERSE);
    terminal_draw_text(0, room, COLS - room, text_str(&warnings),
                       badge & A_COLOR ? badge : A_REVERSE);
    text_free(&warnings);
}

/* From the widest to the narrowest. */
typedef enum { TABS_WHOLE, TABS_TIGHT, TABS_DIGITS } TabStyle;

/* A pane without data has no tab, though its digit still leads to what would fill it. */
static void spell_tab(const Session *session, size_t index, TabStyle style, Text *tab)
{
    const Pane *pane = &session->panes.items[index];
    const View *view = pane->view;
    const char *before = index && style != TABS_WHOLE ? " " : "";
    text_clear(tab);
    if (pane == session->pane && view->digit)
        text_printf(tab, "%s[%c %s]", before, view->digit, view->title);
    else if (pane == session->pane)
        text_printf(tab, "%s[%s]", before, view->title);
    else if (!registry_pane_has_data(session->workspace, view->digit))
        return;
    else if (style == TABS_DIGITS)
        text_printf(tab, " %c", view->digit);
    else
        text_printf(tab, " %c %s%s", view->digit, view->title, style == TABS_WHOLE ? " " : "");
}

static TabStyle widest_tabs(const Session *session, Text *tab)
{
    size_t widths[TABS_DIGITS] = {0};
    for (TabStyle style = TABS_WHOLE; style < TABS_DIGITS; style++) {
        for (size_t i = 0; i < session->panes.count; i++) {
            spell_tab(session, i, style, tab);
            widths[style] += tab->len;
        }
    }
    bool has_two_rows = LINES >= HEIGHT_FOR_TWO_ROWS_OF_TABS;
    size_t room = (size_t)(has_two_rows ? 2 * COLS - WIDEST_TAB : COLS);
    return widths[TABS_WHOLE] <= (size_t)COLS ? TABS_WHOLE
           : widths[TABS_TIGHT] <= room       ? TABS_TIGHT
                                              : TABS_DIGITS;
}

/* Returns what is left of their last row. */
static Area draw_tabs(const Session *session)
{
    Text tab = {0};
    int x = 0;
    int y = 1;
    TabStyle style = widest_tabs(session, &tab);
    for (size_t i = 0; i < session->panes.count; i++) {
        bool current = &session->panes.items[i] == session->pane;
        spell_tab(session, i, style, &tab);
        if (style == TABS_TIGHT && x + (int)tab.len > COLS) {
            x = 0;
            y++;
        }
        x += terminal_draw_text(y, x, COLS - x, text_str(&tab),
                                current ? A_BOLD | terminal_attributes(TONE_ACCENT) : A_NORMAL);
    }
    text_free(&tab);
    return (Area){y, x, 1, COLS - x};
}

void header_draw_position(const Session *session, Area area)
{
    const List *list = &session->pane->list;
    Text text = {0};
    text_printf(&text, "%s/%s", show_count((double)list->cursor + 1).text,
                show_count((double)list->outline.rows.count).text);
    if (list->outline.rows.count > session->list_height && !session->pane->page->flame_box &&
        (int)text.len + 2 <= area.width)
        terminal_draw_text(area.y, COLS - 1 - (int)text.len, (int)text.len, text_str(&text),
                           A_NORMAL);
    text_free(&text);
}

/* A method's full name would push the rest off the line. */
static const char *brief_value(const Setting *setting, Text *scratch)
{
    Slice value = slice_of(setting->value);
    RawMethodName name = method_name_split(value);
    if (!setting->option->drills || name.no_signature)
        return setting->value;
    text_clear(scratch);
    text_add_slice(scratch, name.member);
    return text_str(scratch);
}

/* The options in force that nothing else on the screen shows. They follow the tabs if there is
 * room, and `rest` is what they leave there. Returns the further rows used. */
static int draw_breadcrumb(const Session *session, Area *rest)
{
    const View *view = session->pane->view;
    Text trail = {0};
    Text value = {0};
    for (size_t i = 0; i < session->query.settings.count; i++) {
        const Setting *setting = &session->query.settings.items[i];
        const Option *option = setting->option;
        bool shown_elsewhere = option->gate || option == &OPTION_SORT ||
                               option == &OPTION_REVERSE || option == view->first_word ||
                               option == &OPTION_SUBJECT || option == &OPTION_BASELINE;
        if (query_sees(&session->query, setting) && !shown_elsewhere &&
            (view == views[0] || view_option(view, option->name)))
            text_printf(&trail, "› %s%s%s  ", option->name, *setting->value ? ": " : "",
                        brief_value(setting, &value));
    }
    text_add(&trail, session->pane->zoom ? "› zoomed" : "");
    text_free(&value);
    int width = display_width(slice_trim(text_slice(&trail)));
    size_t digits = strlen(show_count((double)session->pane->list.outline.rows.count).text);
    int widest_position = 2 * (int)digits + 3;
    bool fits = width + 2 + widest_position <= rest->width;
    int x = fits ? rest->x + 2 : 1;
    terminal_draw_text(rest->y + !fits, x, COLS - x, text_str(&trail),
                       terminal_attributes(TONE_ACCENT));
    rest->width -= fits && width ? width + 2 : 0;
    text_free(&trail);
    return width && !fits;
}

int header_draw(const Session *session, Area *beside_tabs)
{
    draw_title(session);
    if (session->covered)
        return 1;
    *beside_tabs = draw_tabs(session);
    return beside_tabs->y + 1 + draw_breadcrumb(session, beside_tabs);
}
