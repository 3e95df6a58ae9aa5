#include "tui/screen.h"

#include <string.h>

#include "model/core/unicode.h"
#include "model/core/work.h"
#include "tui/flame.h"
#include "tui/header.h"
#include "tui/keys.h"
#include "tui/terminal.h"
#include "tui/timeline.h"
#include "tui/wrap.h"
#include "views/page/table.h"

enum {
    LEAST_HEIGHT = 8,
    LEAST_WIDTH = 30,
    WIDTH_FOR_SIDE_DETAIL = 150,
    LEAST_BODY_FOR_DETAIL = 11,
    LIST_MARGIN = 1,
    LEAST_DETAIL = 4,
    HEIGHT_FOR_WHOLE_DETAIL = 16,
};

/* Draws up to the area's height, and marks it when there is more. Returns the rows used. */
static int draw_wrapped(const Lines *lines, size_t first, size_t end, Area area, const char *more)
{
    Lines wrapped = {0};
    wrap_lines(lines, first, MIN(end, first + (size_t)area.height + 1), area.width,
               terminal_charset(), &wrapped);
    int count = (int)MIN(wrapped.lines.count, (size_t)area.height);
    for (int i = 0; i < count; i++)
        terminal_draw_line(area.y + i, area.x, area.width, &wrapped, (size_t)i);
    if (count > 0 && wrapped.lines.count > (size_t)count) {
        int width = display_width(slice_of(more));
        terminal_draw_text(area.y + count - 1, area.x + area.width - width, width, more,
                           terminal_attributes(TONE_QUIET));
    }
    lines_free(&wrapped);
    return count;
}

static void draw_notice(const char *text, Tone tone, Area area)
{
    Lines lines = {0};
    lines_add(&lines, tone, "%s", text);
    draw_wrapped(&lines, 0, 1, (Area){area.y + 1, area.x + 2, area.height - 1, area.width - 4}, "");
    lines_free(&lines);
}

/* A page fails when an option does not suit its input, as a thread chosen in another pane. */
static void draw_failure(const char *message, Area area)
{
    Text text = {0};
    text_printf(&text, "%s. To clear an option, press : and type its name.", message);
    draw_notice(text_str(&text), TONE_DOUBT, area);
    text_free(&text);
}

/* Worst first, at the bottom of the area. Returns the rows used. */
static int draw_verdicts(const Page *page, Area area)
{
    Lines lines = {0};
    Lines wrapped = {0};
    for (Status status = STATUS_FAIL; status > STATUS_NONE; status--)
        for (size_t i = 0; i < page->verdicts.count; i++)
            if (page->verdicts.items[i].status == status)
                page_describe_verdict(&page->verdicts.items[i], &lines);
    wrap_lines(&lines, 0, lines.lines.count, area.width - 2, terminal_charset(), &wrapped);
    int height = MIN((int)wrapped.lines.count, MAX(1, LINES / 8));
    draw_wrapped(&lines, 0, lines.lines.count,
                 (Area){area.y + area.height - height, 1, height, area.width - 2}, " … v for more");
    lines_free(&lines);
    lines_free(&wrapped);
    return height;
}

/* In reverse video a bar or a sparkline would say the opposite. */
static bool has_blocks(Slice text)
{
    while (text.len) {
        uint32_t code = utf8_next(&text);
        if (code >= U'▁' && code <= U'▓')
            return true;
    }
    return false;
}

static void draw_row(Table *table, size_t row, bool selected, Area area, Text *cell)
{
    int x = area.x + LIST_MARGIN;
    if (selected) {
        terminal_draw_fill(area.y, area.x, area.width, " ", A_REVERSE);
        terminal_draw_text(area.y, area.x, LIST_MARGIN, "▶", A_REVERSE);
    }
    for (size_t column = 0; column < table->columns.count; column++) {
        Tone tone = table_cell(table, row, column, cell);
        terminal_draw_safe_text(
            area.y, x, area.x + area.width - x, text_slice(cell),
            selected && !has_blocks(text_slice(cell)) ? A_REVERSE : terminal_attributes(tone));
        x += table->columns.items[column].width + COLUMN_GAP;
    }
}

static void draw_list(Session *session, Area area)
{
    List *list = &session->pane->list;
    session->list_height = (size_t)MAX(area.height - 1, 1);
    session->list_width = area.width - LIST_MARGIN;
    list_scroll_to_cursor(list, session->list_height);
    Table table = table_fit(&list->outline, session->list_width, terminal_charset());
    table_tell_names_apart(&table, list->top, session->list_height);
    Text cell = {0};
    int x = area.x + LIST_MARGIN;
    terminal_draw_fill(area.y, area.x, area.width, " ", A_UNDERLINE);
    for (size_t column = 0; column < table.columns.count; column++) {
        table_title(&table, column, &cell);
        terminal_draw_safe_text(area.y, x, area.x + area.width - x, text_slice(&cell),
                                A_BOLD | A_UNDERLINE);
        x += table.columns.items[column].width + COLUMN_GAP;
    }
    for (size_t i = 0; (int)i < area.height - 1 && list->top + i < list->outline.rows.count; i++)
        draw_row(&table, list->top + i, list->top + i == list->cursor,
                 (Area){area.y + 1 + (int)i, area.x, 1, area.width}, &cell);
    text_free(&cell);
    table_free(&table);
}

static void draw_detail_below(const Lines *detail, Area area)
{
    Text title = {0};
    Text safe = {0};
    lines_text(detail, 0, &title);
    display_add(&safe, text_slice(&title), terminal_charset());
    display_shorten_name(&safe, area.width - 6, terminal_charset());
    /* Blanks are cheaper to send than a rule that moves with each title. */
    terminal_draw_text(area.y, area.x, 3, "── ", terminal_attributes(TONE_PLAIN));
    terminal_draw_safe_text(area.y, area.x + 3, area.width - 3, text_slice(&safe), A_BOLD);
    bool is_roomy = area.height >= HEIGHT_FOR_WHOLE_DETAIL;
    size_t end = detail->essential && !is_roomy ? detail->essential : detail->lines.count;
    draw_wrapped(detail, 1, end, (Area){area.y + 1, area.x + 1, area.height - 1, area.width - 2},
                 " …");
    text_free(&title);
    text_free(&safe);
}

/* What the list leaves of the body, after its titles and a blank row. */
static int rows_to_spare(const Pane *pane, Area body)
{
    size_t listed = MIN(pane->list.outline.rows.count, (size_t)body.height);
    return pane->page->flame_box ? 0 : body.height - 2 - (int)listed;
}

/* Takes the detail's room out of `body`. A short list keeps the whole width, and leaves its spare
 * rows to the detail. */
static void draw_detail(const Session *session, Area *body)
{
    const Pane *pane = session->pane;
    int spare = rows_to_spare(pane, *body);
    bool beside =
        body->width >= WIDTH_FOR_SIDE_DETAIL && !pane->page->flame_box && spare < body->height / 2;
    if (session->hides_detail || !pane->page->rows->detail ||
        (!beside && body->height < LEAST_BODY_FOR_DETAIL && spare < LEAST_DETAIL))
        return;
    const Lines *detail = &pane->list.detail;
    if (beside) {
        int width = MIN(body->width * 2 / 5, 82);
        body->width -= width;
        for (int i = 0; i < body->height; i++)
            terminal_draw_text(body->y + i, body->width, 1, "│", A_NORMAL);
        draw_wrapped(detail, 0, detail->lines.count,
                     (Area){body->y, body->width + 2, body->height, width - 2}, " …");
    } else if (detail->lines.count) {
        int usual =
            MAX(pane->page->flame_box ? body->height / 7 : body->height * 3 / 10, LEAST_DETAIL);
        int height = MAX(usual, spare);
        body->height -= height;
        draw_detail_below(detail, (Area){body->y + body->height, 0, height, body->width});
    }
}

/* Long lines wrap if all then fit. Otherwise only the first does, since it holds the answer.
 * Returns the rows used. */
static int draw_headline(const Pane *pane, Area body, bool is_cover)
{
    enum { ROWS_BELOW = 16, ROWS_AROUND_A_LIST = 8 };
    static const char more[] = " v more";
    const Lines *headline = &pane->page->headline;
    int listed = (int)MIN(pane->list.outline.rows.count, (size_t)body.height);
    int for_long_list = MAX(ROWS_BELOW, body.height * 4 / 5);
    int below = pane->page->rows && pane->page->rows->has_children
                    ? for_long_list
                    : MIN(for_long_list,
                          listed + ROWS_AROUND_A_LIST + (pane->page->verdicts.count ? 2 : 0));
    size_t room = (size_t)MAX(body.height - below, body.height / 5);
    size_t count = MIN(headline->lines.count, room);
    Lines shown = {0};
    wrap_lines(headline, 0, count, COLS - 1, terminal_charset(), &shown);
    if (shown.lines.count > room && count) {
        lines_free(&shown);
        wrap_lines(headline, 0, 1, COLS - 1, terminal_charset(), &shown);
        lines_copy_range(&shown, headline, 1, count);
    }
    int used = (int)MIN(shown.lines.count, room + 1);
    bool is_cut = !is_cover && (count < headline->lines.count || (size_t)used < shown.lines.count);
    int row_for_more = -1;
    for (int i = 0; i < used; i++)
        if (terminal_draw_line(body.y + i, 1, COLS - 1, &shown, (size_t)i) + (int)sizeof more <
            COLS)
            row_for_more = i;
    if (is_cut && row_for_more >= 0)
        terminal_draw_text(body.y + row_for_more, COLS - (int)sizeof more, (int)sizeof more, more,
                           terminal_attributes(TONE_QUIET));
    lines_free(&shown);
    return used;
}

static void draw_page(Session *session, Area body)
{
    const Page *page = session->pane->page;
    int headline = draw_headline(session->pane, body, session->covered != NULL);
    body.y += headline;
    body.height -= headline;
    if (page->timeline && body.height > LEAST_HEIGHT) {
        int lines = timeline_draw(page->timeline, body.y);
        body.y += lines;
        body.height -= lines;
    }
    body.height -= draw_verdicts(page, body);
    if (!session->pane->list.outline.rows.count) {
        draw_notice(page->empty, TONE_PLAIN, body);
        return;
    }
    if (headline && !session->covered && rows_to_spare(session->pane, body) > body.height / 2) {
        body.y++;
        body.height--;
    }
    draw_detail(session, &body);
    if (page->flame_box)
        flame_draw(&session->pane->list, session->pane->zoom, body);
    else
        draw_list(session, body);
}

void screen_draw_footer(const char *label, const char *typed, const char *note)
{
    int y = LINES - 1;
    int asked = display_width(slice_of(label)) + (typed ? display_width(slice_of(typed)) : 0);
    int note_width = MIN(display_width(slice_of(note)), MAX(COLS - asked - 6, COLS / 4));
    move(y, 0);
    clrtoeol();
    terminal_draw_text(y, COLS - 1 - note_width, note_width, note, A_NORMAL);
    int x = 1 + terminal_draw_text(y, 1, COLS - 2, label, typed ? A_BOLD : A_NORMAL);
    if (!typed)
        return;
    Text safe = {0};
    display_add(&safe, slice_of(typed), terminal_charset());
    Slice shown = text_slice(&safe);
    int room = MAX(COLS - x - note_width - 3, 1);
    shown = slice_from(shown, display_head(shown, display_width(shown) - room).len);
    x += terminal_draw_safe_text(y, x, room + 1, shown, A_NORMAL);
    move(y, x);
    text_free(&safe);
}

/* A long message grows upward. Returns the rows used. */
static int draw_message(const Session *session)
{
    Lines lines = {0};
    Lines wrapped = {0};
    lines_add(&lines, TONE_STRONG, "%s", text_str(&session->message));
    wrap_lines(&lines, 0, 1, COLS - 2, terminal_charset(), &wrapped);
    int height = MIN((int)wrapped.lines.count, MAX(LINES / 4, 1));
    draw_wrapped(&lines, 0, 1, (Area){LINES - height, 1, height, COLS - 2}, " …");
    lines_free(&lines);
    lines_free(&wrapped);
    return height;
}

void screen_draw_keys(const char *hints)
{
    int x = 1;
    move(LINES - 1, 0);
    clrtoeol();
    for (Slice rest = slice_of(hints); rest.len;) {
        Slice hint = slice_until(rest, MIN(slice_find(rest, "  ") + 2, rest.len));
        /* The keys that are always there need not stand out. */
        bool is_usual =
            slice_starts(hint, "Esc ") || slice_starts(hint, "? ") || slice_starts(hint, "q ");
        Slice key = slice_until(hint, is_usual ? 0 : slice_find(hint, " "));
        x += terminal_draw_safe_text(LINES - 1, x, COLS - 1 - x, key,
                                     A_BOLD | terminal_attributes(TONE_ACCENT));
        x += terminal_draw_safe_text(LINES - 1, x, COLS - 1 - x, slice_from(hint, key.len),
                                     A_NORMAL);
        rest = slice_from(rest, hint.len);
    }
}

static int draw_hints(const Session *session)
{
    Text hints = {0};
    if (session->covered)
        text_add(&hints, session->cover_hints);
    else
        keys_hints(session->pane->view, session->actions, session->workspace,
                   session->pane->list.outline.rows.count > 0, COLS - 2, &hints);
    screen_draw_keys(text_str(&hints));
    text_free(&hints);
    return 1;
}

static void draw_all(Session *session)
{
    erase();
    if (LINES < LEAST_HEIGHT || COLS < LEAST_WIDTH) {
        terminal_draw_text(0, 0, COLS, "Too small; q quits", A_NORMAL);
        return;
    }
    int footer = session->message.len ? draw_message(session) : draw_hints(session);
    Area beside_tabs = {0};
    int y = header_draw(session, &beside_tabs);
    Area body = {y, 0, LINES - footer - y, COLS};
    if (session->pane->page)
        draw_page(session, body);
    else
        draw_failure(session->pane->error.message, body);
    header_draw_position(session, beside_tabs);
}

void screen_draw(Session *session)
{
    /* What was cancelled must not be read after all, for a cell. */
    if (!list_prepare(&session->pane->list, (size_t)LINES, !session->hides_detail))
        work_set_state(WORK_DISCARDED);
    draw_all(session);
    work_set_state(WORK_WANTED);
}
