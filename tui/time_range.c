#include "tui/time_range.h"

#include <math.h>

#include "model/core/number.h"
#include "tui/keys.h"
#include "tui/screen.h"
#include "tui/terminal.h"
#include "tui/timeline.h"

typedef struct {
    double duration;
    int cells;
    int edges[2]; /* cell boundaries: 0 is the start, `cells` the end */
    int active;
} RangeChoice;

static void apply(Session *session, const RangeChoice *choice)
{
    static const Option *const options[] = {&OPTION_FROM, &OPTION_TO};
    Query query = query_copy(&session->query);
    Text time = {0};
    for (int edge = 0; edge < 2; edge++) {
        double ms = choice->duration * choice->edges[edge] / choice->cells / NS_PER_MS;
        text_clear(&time);
        text_printf(&time, "%.*fms", choice->duration < 1e9 ? 3 : 0, ms);
        if (choice->edges[edge] == edge * choice->cells)
            query_unset(&query, options[edge]);
        else
            query_set(&query, options[edge], text_str(&time));
    }
    text_free(&time);
    session_apply(session, query);
}

/* True when the range changed. */
static bool press(RangeChoice *choice, int key)
{
    Action action = action_of_key(key);
    int *edges = choice->edges;
    int step = action == ACTION_OPEN_ROW    ? 1
               : action == ACTION_CLOSE_ROW ? -1
               : action == ACTION_PAGE_DOWN ? 8
               : action == ACTION_PAGE_UP   ? -8
                                            : 0;
    int slide = action == ACTION_SORT_RIGHT  ? MIN(1, choice->cells - edges[1])
                : action == ACTION_SORT_LEFT ? -MIN(1, edges[0])
                                             : 0;
    if (action == ACTION_NEXT_PANE || action == ACTION_UP || action == ACTION_DOWN)
        choice->active = !choice->active;
    if (key == '0') {
        edges[0] = 0;
        edges[1] = choice->cells;
    }
    edges[0] = MAX(MIN(edges[0] + slide + (choice->active ? 0 : step), edges[1] + slide - 1), 0);
    edges[1] =
        MIN(MAX(edges[1] + slide + (choice->active ? step : 0), edges[0] + 1), choice->cells);
    return step || slide || key == '0';
}

void time_range_choose(Session *session)
{
    const Timeline *timeline = session->pane->page->timeline;
    if (!timeline) {
        session_say(session,
                    "This pane has no timeline. To set a range, type :from 1.5s or :to 2s.");
        return;
    }
    Query before = query_copy(&session->query);
    RangeChoice choice = {(double)timeline->duration, .cells = timeline_cells()};
    choice.edges[0] =
        (int)fmin(round(query_number(&before, &OPTION_FROM, 0) / choice.duration * choice.cells),
                  choice.cells - 1);
    choice.edges[1] = (int)fmin(
        round(query_number(&before, &OPTION_TO, choice.duration) / choice.duration * choice.cells),
        choice.cells);
    int key = KEY_NONE;
    while (key != '\r' && key != 'T' && key != KEY_ESCAPE && key != KEY_QUIT_NOW) {
        screen_draw(session);
        screen_draw_keys(
            choice.active
                ? "Arrows move the END  Tab the start  <> slide  0 all  Enter keep  Esc cancel"
                : "Arrows move the START  Tab the end  <> slide  0 all  Enter keep  Esc cancel");
        refresh();
        text_clear(&session->message);
        bool changed = false;
        for (key = terminal_wait_key(); key >= 0 && key != '\r' && key != 'T' && key != KEY_ESCAPE;
             key = terminal_poll_key())
            changed |= press(&choice, key);
        if (changed)
            apply(session, &choice);
    }
    session->quitting |= key == KEY_QUIT_NOW;
    if (key == KEY_ESCAPE)
        session_apply(session, before);
    else
        query_free(&before);
}
