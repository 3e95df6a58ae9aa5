/* The main loop: each key becomes an action on the session. */
#include "tui/explorer.h"

#include <math.h>

#include "model/core/clock.h"
#include "tui/busy.h"
#include "tui/flame.h"
#include "tui/keys.h"
#include "tui/prompt.h"
#include "tui/screen.h"
#include "tui/terminal.h"
#include "tui/time_range.h"
#include "views/command_line.h"
#include "views/page/table.h"
#include "views/registry.h"

static void show(Session *session, Lines *lines)
{
    explorer_show(session, lines);
    lines_free(lines);
}

static void show_detail(Session *session)
{
    List *list = &session->pane->list;
    list_prepare(list, (size_t)LINES, true);
    if (list->detail.lines.count)
        explorer_show(session, &list->detail);
}

static void open_selected(Session *session, const Page *page, RowId row)
{
    Jump jump = {.query = query_copy(&session->query)};
    busy_begin(WORK_DISCARDED);
    bool jumps = page->rows->open && page->rows->open(page, row, &jump);
    bool finished = busy_end();
    if (finished && jumps) {
        session_jump(session, jump);
        return;
    }
    query_free(&jump.query);
    if (finished)
        show_detail(session);
    else
        session_say(session, "Cancelled.");
}

static void show_verdicts(Session *session, const Page *page)
{
    Lines lines = {0};
    lines_add(&lines, TONE_STRONG, "%s  %s", page->view->title, page->subtitle);
    lines_copy(&lines, &page->headline, page->headline.lines.count);
    for (size_t i = 0; i < page->verdicts.count; i++) {
        lines_add(&lines, TONE_PLAIN, "%s", "");
        page_describe_verdict(&page->verdicts.items[i], &lines);
    }
    for (size_t i = 0; i < page->warnings.count; i++) {
        lines_add(&lines, TONE_PLAIN, "%s", "");
        lines_add(&lines, TONE_DOUBT, "Warning  ");
        lines_extend(&lines, TONE_PLAIN, "%s", page->warnings.items[i].text);
    }
    show(session, &lines);
}

static void copy(Session *session, const char *text)
{
    bool whole = terminal_copy(text);
    session_say(session, "%s: %s", whole ? "Copied" : "Copied only the start of", text);
}

static void change_sort(Session *session, Action action)
{
    const Outline *outline = &session->pane->list.outline;
    Table table = table_fit(outline, session->list_width, terminal_charset());
    size_t count = table.columns.count;
    size_t at = 0;
    while (at < count && table.columns.items[at].column != outline->sort)
        at++;
    Query query = query_copy(&session->query);
    bool reverses = action == ACTION_REVERSE && !query_has(&query, &OPTION_REVERSE);
    query_unset(&query, &OPTION_REVERSE);
    if (reverses)
        query_set(&query, &OPTION_REVERSE, "");
    if (action != ACTION_REVERSE && count) {
        at = action == ACTION_SORT_LEFT ? (at + count - 1) % count : at + 1 < count ? at + 1 : 0;
        query_set(&query, &OPTION_SORT, table.columns.items[at].column->key);
    }
    table_free(&table);
    session_apply(session, query);
}

/* Without a value, then each choice in turn. */
static void cycle(Session *session, const Option *option)
{
    Query query = query_copy(&session->query);
    const char *current = query_text(&query, option);
    Slice rest = slice_of(option->choices ? option->choices : "");
    for (bool passed = !current; !passed && rest.len;
         rest = slice_from(rest, slice_find(rest, "|") + 1))
        passed = slice_is(slice_until(rest, slice_find(rest, "|")), current);
    char *next = xstrndup(rest.data, slice_find(rest, "|"));
    if (*next || !current)
        query_set(&query, option, next);
    else
        query_unset(&query, option);
    free(next);
    /* A row that was opened may not exist under another choice. */
    for (const Option *const *other = session->pane->view->options; *other && option->choices;
         other++)
        if ((*other)->drills && !(*other)->repeats)
            query_unset(&query, *other);
    session_apply(session, query);
}

static void select_only(Session *session, Jump *jump)
{
    list_select_named(&session->pane->list, jump->select);
    query_free(&jump->query);
}

/* False when the view leaves the key to what it does in every pane. */
static bool act_for_view(Session *session, const ViewKey *key)
{
    const Pane *pane = session->pane;
    if (key->kind == KEY_CYCLES) {
        cycle(session, key->option);
    } else if (key->kind == KEY_PROMPTS) {
        prompt_value(session, key->option);
    } else if (pane->page && (!pane->page->lacks_input || key->needs_no_input)) {
        Jump jump = {.query = query_copy(&session->query)};
        busy_begin(WORK_DISCARDED);
        bool acts =
            view_key_act(key, pane->page, list_selected(&pane->list), &jump, &session->message);
        if (!busy_end()) {
            acts = false;
            session_say(session, "Cancelled.");
        }
        if (!acts) {
            query_free(&jump.query);
            return session->message.len > 0;
        }
        if (key->drills)
            session_jump(session, jump);
        else if (!jump.select)
            session_apply(session, jump.query);
        else
            select_only(session, &jump);
    } else {
        return false;
    }
    return true;
}

static void act_on_page(Session *session, const Page *page, Action action)
{
    List *list = &session->pane->list;
    RowId row = list_selected(list);
    Text text = {0};
    switch (action) {
    case ACTION_OPEN_ROW:
        list_open_row(list, 1);
        break;
    case ACTION_OPEN_ALL:
        list_open_row(list, ALL_LEVELS);
        break;
    case ACTION_CLOSE_ROW:
        list_close_row(list);
        break;
    case ACTION_HOTTEST:
        list_follow_first_child(list);
        break;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        search_step(&session->search, list,
                    action == ACTION_NEXT_MATCH ? SEARCH_NEXT : SEARCH_PREVIOUS, &session->message);
        break;
    case ACTION_SORT_LEFT:
    case ACTION_SORT_RIGHT:
    case ACTION_REVERSE:
        change_sort(session, action);
        break;
    case ACTION_TIME_RANGE:
        time_range_choose(session);
        break;
    case ACTION_VERDICTS:
        show_verdicts(session, page);
        break;
    case ACTION_COMMAND:
        command_line_of(page, &text);
        copy(session, text_str(&text));
        break;
    case ACTION_COPY:
        if (row != ROOT_ROW)
            copy(session, page_identity(page, row, &text));
        break;
    case ACTION_WHOLE_DETAIL:
        if (row != ROOT_ROW)
            show_detail(session);
        break;
    case ACTION_OPEN:
        if (row != ROOT_ROW)
            open_selected(session, page, row);
        break;
    default:
        if (row != ROOT_ROW)
            list->cursor = keys_position_after(action, list->cursor, list->outline.rows.count - 1,
                                               session->list_height);
    }
    text_free(&text);
}

static void step_to_pane(Session *session, bool forward)
{
    size_t last = session->panes.count - 1;
    size_t at = (size_t)(session->pane - session->panes.items);
    do
        at = forward ? (at < last ? at + 1 : 0) : (at ? at - 1 : last);
    while (at && !registry_pane_has_data(session->workspace, session->panes.items[at].view->digit));
    session_show(session, &session->panes.items[at]);
}

static void act(Session *session, Action action)
{
    Pane *pane = session->pane;
    Lines help = {0};
    if (pane->page && pane->page->flame_box && flame_act(&pane->list, &pane->zoom, action))
        return;
    switch (action) {
    case ACTION_QUIT:
        session->quitting = true;
        break;
    case ACTION_BACK:
        session_back(session);
        break;
    case ACTION_NEXT_PANE:
    case ACTION_PREVIOUS_PANE:
        step_to_pane(session, action == ACTION_NEXT_PANE);
        break;
    case ACTION_SEARCH:
        prompt_search(session);
        break;
    case ACTION_OPTION:
        prompt_option(session);
        break;
    case ACTION_FILTER:
        if (view_option(pane->view, OPTION_FILTER.name))
            prompt_value(session, &OPTION_FILTER);
        break;
    case ACTION_DETAIL:
        session->hides_detail = !session->hides_detail;
        break;
    case ACTION_RELOAD:
        if (explorer_reload(session))
            session_say(session, "Reloaded.");
        break;
    case ACTION_REDRAW:
        clearok(curscr, true);
        break;
    case ACTION_HELP:
        keys_help(pane->view, session->actions, pane->page ? &pane->list.outline : NULL,
                  session->list_width, &help);
        show(session, &help);
        break;
    default:
        if (pane->page)
            act_on_page(session, pane->page, action);
    }
}

static void handle_key(Session *session, int key)
{
    if (key != FUNCTION_KEY(KEY_RESIZE))
        text_clear(&session->message);
    const ViewKey *own = keys_of_view(session->pane->view, key);
    if (own && act_for_view(session, own))
        return;
    for (size_t i = 0; i < session->panes.count; i++) {
        if (key && session->panes.items[i].view->digit == key) {
            session_show(session, &session->panes.items[i]);
            return;
        }
    }
    const ExplorerKey *handed = keys_handed(session->pane->view, session->actions, key);
    if (handed)
        handed->run(session, session->actions->context);
    else
        act(session, key == KEY_QUIT_NOW ? ACTION_QUIT : action_of_key(key));
}

static void wait_and_act(Session *session)
{
    const Follower follower = session->follower;
    int key = terminal_wait(follower.tick ? session->next_tick_ms : INFINITY);
    if (key != KEY_NONE) {
        handle_key(session, key);
    } else if (follower.tick) {
        /* Set aside, since a tick may start another follower. */
        session->follower = (Follower){0};
        if (follower.tick(session))
            explorer_follow(session, follower);
    }
}

bool explorer_run(Workspace *workspace, const Query *query, const ExplorerActions *actions,
                  Error *error)
{
    Session session = {.workspace = workspace};
    /* First, so that it can show the progress of the first page. */
    bool started =
        terminal_open(error) && session_start(&session, workspace, query, actions, error);
    if (started && actions->start)
        actions->start(&session, actions->context);
    while (started && !session.quitting) {
        screen_draw(&session);
        refresh();
        wait_and_act(&session);
    }
    if (terminal_is_open())
        terminal_close();
    session_free(&session);
    return started;
}
