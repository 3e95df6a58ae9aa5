/* A row for each route, or for each step of the histogram. */
#include "model/core/number.h"
#include "views/page/options.h"
#include "views/requests/state.h"

enum { BAR_WIDTH = 16 };

static bool lists_steps(const Page *page)
{
    return query_is(&page->query, &OPTION_REQUESTS_GROUP, "duration");
}

static const RequestGroup *group_of(const Page *page, RowId row)
{
    const RequestsState *state = requests_state(page);
    return lists_steps(page) ? &state->steps[row] : &state->routes[row];
}

static void list_routes(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < requests_state(page)->requests.routes.count; i++)
        if (group_of(page, i)->members.count)
            ARRAY_PUSH(*out, i);
}

static void list_steps(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = requests_state(page)->first_step; i < requests_state(page)->end_step; i++)
        ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return group_of(page, row)->name;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    requests_detail_group(requests_state(page), group_of(page, row), out);
}

static bool open_route(const Page *page, RowId row, Jump *jump)
{
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_REQUESTS_GROUP);
    query_set(&jump->query, &OPTION_ROUTE, group_of(page, row)->name);
    return true;
}

static bool open_step(const Page *page, RowId row, Jump *jump)
{
    const RequestGroup *step = group_of(page, row);
    if (!step->members.count)
        return false;
    options_forget_order(&jump->query);
    query_set(&jump->query, &OPTION_REQUESTS_GROUP, "request");
    jump->select = step->slowest;
    return true;
}

static Cell get_percentile(const Page *page, RowId row, size_t nth, Text *scratch)
{
    const Latency *latency = &group_of(page, row)->latency;
    const Percentile all[] = {latency->p50, latency->p90, latency->p99, latency->max};
    return requests_percentile_cell(all[nth], scratch);
}

static Cell in_ms(const Page *page, RowId row, double ns, Text *scratch)
{
    return cell_of(CELL_MS, ns / NS_PER_MS);
}

static Cell get_total(const Page *page, RowId row, Text *scratch)
{
    const Latency *latency = &group_of(page, row)->latency;
    return latency->untimed ? UNKNOWN_CELL : in_ms(page, row, latency->total, scratch);
}

static Cell blank_if_zero(const Page *page, RowId row, double count, Text *scratch)
{
    return (Cell){CELL_COUNT, .number = count, .shown = count == 0 ? "" : NULL};
}

static Cell get_mean_part(const Page *page, RowId row, size_t part, Text *scratch)
{
    const RequestGroup *group = group_of(page, row);
    size_t timed = group->latency.count - group->latency.untimed;
    return timed ? requests_part_cell(group->account.ns[part] / (double)timed) : BLANK_CELL;
}

static Cell get_spread(const Page *page, RowId row, Text *scratch)
{
    requests_add_histogram(requests_state(page), &group_of(page, row)->members, scratch);
    return (Cell){CELL_TEXT, TONE_ACCENT, .text = text_str(scratch)};
}

static Cell get_bound(const Page *page, RowId row, size_t nth, Text *scratch)
{
    return cell_time(latency_step_start(row + nth));
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share((double)group_of(page, row)->members.count,
                      (double)requests_state(page)->chosen.members.count);
}

static Cell get_bar(const Page *page, RowId row, Text *scratch)
{
    size_t most = 1;
    for (size_t i = 0; i < LATENCY_STEPS; i++)
        most = MAX(most, group_of(page, i)->members.count);
    size_t count = group_of(page, row)->members.count;
    text_repeat(scratch, "█", (int)((count * BAR_WIDTH + most - 1) / most));
    return (Cell){CELL_TEXT, TONE_ACCENT, .text = text_str(scratch)};
}

FIELDS_OF(group_of)

void requests_show_routes(Page *page)
{
    static const RowSource rows = {list_routes, identity, .detail = detail, .open = open_route};
    const RequestsState *state = requests_state(page);
    const Latency *all = &state->chosen.latency;
    const Column columns[] = {
        {"name", "Route", TEXT_FIELD(group_of, name), .needs = 28,
         .help = "the HTTP method and path, with ids left out; Enter lists its requests"},
        {"requests", "Count", FIELD(CELL_COUNT, group_of, latency.count), .width = 7,
         .help = "how many requests"},
        {"open", "Open", FIELD_AS(blank_if_zero, group_of, latency.open), .width = 5,
         .drop_rank = 3, .audience = all->open ? FOR_ALL : FOR_SCRIPTS,
         .help = "still open when the recording ended"},
        {"failed", "Failed", FIELD_AS(blank_if_zero, group_of, latency.failed), .width = 6,
         .drop_rank = 4, .audience = all->failed ? FOR_ALL : FOR_SCRIPTS,
         .help = "ended in an unhandled exception"},
        {"p50_ms", "Median", .get_nth = get_percentile, .nth = 0, .width = 8,
         .help = "half of them took less than this"},
        {"p90_ms", "p90", .get_nth = get_percentile, .nth = 1, .width = 8, .drop_rank = 7,
         .help = "90% of them took less than this"},
        {"p99_ms", "p99", .get_nth = get_percentile, .nth = 2, .width = 8,
         .help = "99% took this long or less; > marks a request that had not finished"},
        {"max_ms", "Slowest", .get_nth = get_percentile, .nth = 3, .width = 8, .drop_rank = 6,
         .help = "the longest of them"},
        {"mean_ms", FIELD_AS(in_ms, group_of, latency.mean)},
        {"total_ms", "Total", get_total, .width = 8, .drop_rank = 5,
         .help = "their durations, added up"},
        {"spread", "Spread", get_spread,
         .width = MAX(6, (int)(state->end_step - state->first_step)), .drop_rank = 2,
         .audience = FOR_PEOPLE, .left = true,
         .help = "a histogram of durations, on the scale of the one above"},
    };
    page->rows = &rows;
    page->sort_key = "p99_ms";
    page_add_columns(page, columns, COUNT_OF(columns));
    requests_add_part_columns(page, get_mean_part, &(Audience){FOR_SCRIPTS});
}

void requests_show_histogram(Page *page)
{
    static const RowSource rows = {list_steps, identity, .detail = detail, .open = open_step};
    static const Column columns[] = {
        {"name", "Duration", TEXT_FIELD(group_of, name), .needs = 16,
         .help = "a range of request durations"},
        {"from_ms", .get_nth = get_bound, .nth = 0},
        {"to_ms", .get_nth = get_bound, .nth = 1},
        {"requests", "Count", FIELD(CELL_COUNT, group_of, latency.count), .width = 7,
         .help = "how many requests"},
        {"open", FIELD(CELL_COUNT, group_of, latency.open)},
        {"share", "Share", get_share, .width = 6, .drop_rank = 9,
         .help = "Count as a share of all the requests"},
        {"bar", "Histogram", get_bar, .width = BAR_WIDTH, .audience = FOR_PEOPLE, .left = true,
         .help = "Count as a bar"},
    };
    page->rows = &rows;
    page_add_columns(page, columns, COUNT_OF(columns));
    requests_add_part_columns(page, get_mean_part, NULL);
}
