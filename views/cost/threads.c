/* A row for each thread, to choose a scope from. */
#include <string.h>

#include "model/core/number.h"
#include "views/cost/state.h"
#include "views/page/inputs.h"

static const Trace *trace_of(const Page *page)
{
    return ((const CostState *)page->state)->tree.sides[SIDE_SUBJECT].trace;
}

static const WorkAndWaits *weights_of(const Page *page, RowId row)
{
    return &((const CostState *)page->state)->profile.by_thread[row];
}

static const ThreadTimes *times_of(const Page *page, RowId row)
{
    return &((const CostState *)page->state)->thread_times[row];
}

static const Process *process_of(const Page *page, RowId row)
{
    return &trace_of(page)->processes.items[trace_of(page)->threads.items[row].process];
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    trace_describe_thread(trace_of(page), (uint32_t)row, scratch);
    return text_str(scratch);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (RowId row = 0; row < trace_of(page)->threads.count; row++) {
        bool sampled = weights_of(page, row)->work != 0 || weights_of(page, row)->waits != 0;
        const ThreadTimes *times = times_of(page, row);
        bool timed = times->running > 0 || times->runnable > 0 || times->blocked > 0;
        if ((sampled || timed) && page_keeps_row(page, row))
            ARRAY_PUSH(*out, row);
    }
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(identity(page, row, scratch));
    /* With one process, its name would crowd out the thread's. */
    if (trace_of(page)->processes.count == 1)
        cell.brief = strstr(cell.text, ", thread ") + strlen(", ");
    return cell;
}

static Cell get_tid(const Page *page, RowId row, Text *scratch)
{
    return cell_count(trace_of(page)->threads.items[row].tid);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share(weights_of(page, row)->work,
                      ((const CostState *)page->state)->profile.total_work);
}

static Cell get_amount(const Page *page, RowId row, double amount, Text *scratch)
{
    return cost_amount_cell(page, amount, scratch);
}

static bool open_thread(const Page *page, RowId row, Jump *jump)
{
    cost_leave_modes(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    if (trace_of(page)->processes.count > 1)
        query_set(&jump->query, &OPTION_PROCESS,
                  show_exact((double)process_of(page, row)->pid).text);
    query_set(&jump->query, &OPTION_THREAD,
              show_exact((double)trace_of(page)->threads.items[row].tid).text);
    return true;
}

FIELDS_OF(process_of)
FIELDS_OF(weights_of)
FIELDS_OF(times_of)

void cost_list_threads(Page *page, CostState *state, const Scope *scope)
{
    static const RowSource rows = {children, identity, .open = open_thread};
    const Trace *trace = trace_of(page);
    state->thread_times = arena_alloc(&page->arena, trace->threads.count * sizeof(ThreadTimes));
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        ThreadTimes *times = &state->thread_times[i];
        *times = trace->threads.items[i].readings.count
                     ? scope_thread_times(scope, trace, i)
                     : (ThreadTimes){TIME_UNKNOWN, TIME_UNKNOWN, TIME_UNKNOWN};
    }
    Audience with_times = trace->own_sampler ? FOR_ALL : FOR_SCRIPTS;
    Audience without_times = trace->own_sampler ? FOR_SCRIPTS : FOR_ALL;
    const Column columns[] = {
        {"name", "Thread", get_name, .left = true,
         .help = "its name and id; Enter shows its methods"},
        {"pid", FIELD(CELL_COUNT, process_of, pid)},
        {"thread", .get = get_tid},
        {"self_share", "Share", get_share, .width = 6,
         .help = "its share of the cost of all threads"},
        {"self", cost_amount_title(state->profile.measure), FIELD_AS(get_amount, weights_of, work),
         .width = 10, .help = "its cost, without waits"},
        {"waits", "Waits", FIELD_AS(get_amount, weights_of, waits), .width = 10,
         .audience = without_times,
         .help = "what was left out as blocked or in native code, in the same unit"},
        {"running_ms", "Running", TIME_FIELD(times_of, running), .width = 8, .audience = with_times,
         .help = "its time on a CPU"},
        {"runnable_ms", "CPU wait", TIME_FIELD(times_of, runnable), .width = 8,
         .help = "ready to run, and waiting for a CPU", .audience = with_times},
        {"blocked_ms", "Blocked", TIME_FIELD(times_of, blocked), .width = 8,
         .help = "asleep, or waiting for a lock, I/O or work", .audience = with_times},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "self";
}
