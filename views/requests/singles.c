/* A row for each request. */
#include "model/core/number.h"
#include "views/requests/state.h"

static const Request *request_of(const Page *page, RowId row)
{
    return &requests_state(page)->requests.list.items[row];
}

static void list_slowest_first(const Page *page, RowId parent, RowIds *out)
{
    const IdList *rising = &requests_state(page)->chosen.members;
    for (size_t i = rising->count; i-- > 0;)
        ARRAY_PUSH(*out, rising->items[i]);
}

const char *requests_identity(const Page *page, RowId row, Text *scratch)
{
    const char *name =
        request_name(&requests_state(page)->requests, request_of(page, row), scratch);
    if (!scratch->len)
        text_add(scratch, name);
    text_printf(scratch, " at %.3f ms", (double)request_of(page, row)->start / NS_PER_MS);
    return text_str(scratch);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return cell_text(request_name(&requests_state(page)->requests, request_of(page, row), scratch));
}

static Cell get_route(const Page *page, RowId row, Text *scratch)
{
    return cell_text(requests_state(page)->requests.routes.items[request_of(page, row)->route]);
}

static Cell get_pid(const Page *page, RowId row, Text *scratch)
{
    uint64_t pid = requests_state(page)->trace->processes.items[request_of(page, row)->process].pid;
    return pid ? cell_of(CELL_NUMBER, (double)pid) : UNKNOWN_CELL;
}

static Cell get_start(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_time(request_of(page, row)->start);
    return cell_shown_as(cell, scratch, "%.3f s", cell.number / 1000);
}

static Cell get_duration(const Page *page, RowId row, Text *scratch)
{
    const Request *request = request_of(page, row);
    return request->state == REQUEST_FINISHED ? cell_time(request_length(request)) : UNKNOWN_CELL;
}

static Cell get_elapsed(const Page *page, RowId row, Text *scratch)
{
    const Request *request = request_of(page, row);
    if (request->state != REQUEST_OPEN)
        return get_duration(page, row, scratch);
    Cell cell = requests_percentile_cell((Percentile){(double)request_length(request), true, NO_ID},
                                         scratch);
    cell.tone = TONE_DOUBT;
    return cell;
}

static Cell get_state(const Page *page, RowId row, Text *scratch)
{
    const Request *request = request_of(page, row);
    if (request->state != REQUEST_FINISHED)
        return (Cell){CELL_TEXT, TONE_DOUBT,
                      .text = request->state == REQUEST_OPEN ? "open" : "untimed"};
    return request->failed ? (Cell){CELL_TEXT, TONE_BAD, .text = "failed"}
                           : (Cell){CELL_TEXT, .text = "finished", .shown = ""};
}

static Cell get_part(const Page *page, RowId row, size_t part, Text *scratch)
{
    if (request_of(page, row)->state == REQUEST_UNTIMED)
        return UNKNOWN_CELL;
    Account account = accounts_sum(&requests_state(page)->accounts, &(uint32_t){(uint32_t)row}, 1);
    return requests_part_cell(account.ns[part]);
}

static Cell get_median(const Page *page, RowId row, Text *scratch)
{
    uint32_t median = requests_state(page)->medians[request_of(page, row)->route];
    return median == NO_ID ? UNKNOWN_CELL : get_duration(page, median, scratch);
}

/* The site that has most of a part. */
static Cell get_site(const Page *page, RowId row, size_t part, Text *scratch)
{
    const RequestsState *state = requests_state(page);
    SiteTimes sites =
        accounts_by_site(&state->accounts, &(uint32_t){(uint32_t)row}, 1, (TimePart)part);
    if (sites.count && sites.items[0].site != NO_ID)
        requests_add_site(state->trace, sites.items[0].site, true, scratch);
    ARRAY_FREE(sites);
    return cell_text(text_str(scratch));
}

void requests_show_singly(Page *page)
{
    static const RowSource rows = {list_slowest_first, requests_identity,
                                   .detail = requests_detail_one};
    static const Column sites[] = {
        {"lock_site", .get_nth = get_site, .nth = PART_LOCK, .left = true},
        {"wait_site", .get_nth = get_site, .nth = PART_WAIT, .left = true},
        {"child_site", .get_nth = get_site, .nth = PART_CHILD, .left = true},
        {"await_site", .get_nth = get_site, .nth = PART_AWAIT, .left = true},
    };
    const RequestsState *state = requests_state(page);
    const Latency *all = &state->chosen.latency;
    const Column columns[] = {
        {"name", requests_are_served(&state->requests) ? "Request" : "Activity", get_name,
         .left = true, .needs = 24,
         .help = "what was asked for; the detail says where its time went"},
        {"route", .get = get_route, .left = true},
        {"pid", "Pid", get_pid, .width = 7, .drop_rank = 11, .rising = true,
         .help = "the process that served it",
         .audience = state->has_several_processes ? FOR_ALL : FOR_SCRIPTS},
        {"start_ms", "Start", get_start, .width = 9, .drop_rank = 9, .rising = true,
         .help = "when it began, from the start of the trace"},
        {"state", "State", get_state, .width = 7, .drop_rank = 1, .left = true,
         .audience = all->failed || all->finished < all->count ? FOR_ALL : FOR_SCRIPTS,
         .help = "open: unfinished at the end; failed: an unhandled exception; untimed: its stop "
                 "is unknown"},
        {"duration_ms", .get = get_duration},
        {"elapsed_ms", "Duration", get_elapsed, .width = 9,
         .help = "from its start to its stop; > marks one that had not finished"},
        {"route_median_ms", .get = get_median},
    };
    page->rows = &rows;
    page->sort_key = "elapsed_ms";
    page_add_columns(page, columns, COUNT_OF(columns));
    requests_add_part_columns(page, get_part, NULL);
    page_add_columns(page, sites, COUNT_OF(sites));
}
