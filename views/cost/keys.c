#include <strings.h>

#include "views/cost/estimate.h"
#include "views/cost/lines.h"
#include "views/cost/state.h"
#include "views/cost/view.h"
#include "views/method/options.h"
#include "views/native/view.h"

static bool toggle_mode(const Page *page, RowId row, Jump *jump, const Option *mode, Text *message)
{
    options_toggle_mode(&jump->query, cost_modes, mode);
    return true;
}

static bool toggle_threads(const Page *page, RowId row, Jump *jump, Text *message)
{
    query_unset(&jump->query, &OPTION_THREAD);
    if (!page->inputs.items[0].input->trace->of_whole_machine)
        query_unset(&jump->query, &OPTION_PROCESS);
    return toggle_mode(page, row, jump, &OPTION_COST_THREADS, message);
}

static bool toggle_processes(const Page *page, RowId row, Jump *jump, Text *message)
{
    query_unset(&jump->query, &OPTION_THREAD);
    query_unset(&jump->query, &OPTION_PROCESS);
    return toggle_mode(page, row, jump, &OPTION_COST_PROCESSES, message);
}

static bool set_to_row(const Page *page, RowId row, Jump *jump, const Option *option, Text *message)
{
    if (row == ROOT_ROW || query_has(&page->query, &OPTION_COST_THREADS) ||
        query_has(&page->query, &OPTION_COST_PROCESSES) ||
        query_has(&page->query, &OPTION_COST_LINES)) {
        text_add(message, "Move to a method first.");
        return false;
    }
    Text scratch = {0};
    row = cost_asks_for_estimate(&page->query) ? estimate_center_row(row) : row;
    query_set(&jump->query, option, page_identity(page, row, &scratch));
    text_free(&scratch);
    return true;
}

static bool open_toward(const Page *page, RowId row, Jump *jump, const Option *direction,
                        Text *message)
{
    if (!page->inputs.items[0].input->trace->has_stacks) {
        text_add(message, "This export has no stacks, so no callers or callees.");
        return false;
    }
    cost_leave_modes(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    return set_to_row(page, row, jump, direction, message);
}

static bool show_neighbours(const Page *page, RowId row, Jump *jump, Text *message)
{
    return open_toward(page, row, jump, &OPTION_COST_CALLERS, message) &&
           set_to_row(page, row, jump, &OPTION_COST_CALLEES, message);
}

bool cost_open_row(const Page *page, RowId row, Jump *jump)
{
    const CostState *state = page->state;
    const Center *center = &state->tree.centers.list.items[cost_row_center(state, row)];
    /* The method's page shows the ranked measure only. */
    if (!center->is_group && center->kind < METHOD_UNRESOLVED &&
        state->profile.measure == state->profile.trace->ranked)
        return method_open_row(page, row, jump);
    /* The group that is already open has only its detail left to show. */
    bool is_open = page->screen_depth && state->branches.list.items[(uint32_t)row].is_root;
    Text unused = {0};
    bool opens = !is_open && show_neighbours(page, row, jump, &unused);
    text_free(&unused);
    return opens;
}

static bool toggle_replicates(const Page *page, RowId row, Jump *jump, Text *message)
{
    cost_leave_modes(&jump->query);
    query_unset(&jump->query, &OPTION_COST_WAITS);
    if (!cost_asks_for_estimate(&page->query))
        query_set(&jump->query, &OPTION_REPLICATES, "");
    return true;
}

static bool judge_row(const Page *page, RowId row, Jump *jump, Text *message)
{
    if (!cost_asks_for_estimate(&page->query))
        cost_leave_modes(&jump->query);
    return set_to_row(page, row, jump, &OPTION_CENTER, message);
}

static bool next_interval(const Page *page, RowId row, Jump *jump, Text *message)
{
    const Trace *trace = page->inputs.items[0].input->trace;
    const char *current = query_text(&page->query, &OPTION_INTERVAL);
    Intervals intervals = intervals_find(trace);
    const char *next = NULL;
    for (size_t i = intervals.count; i-- > 0;) {
        const char *name = trace_text(trace, intervals.items[i].name);
        if (current && strcasecmp(name, current) == 0)
            break;
        next = intervals.items[i].ranges.count ? name : next;
    }
    intervals_free(&intervals);
    query_unset(&jump->query, &OPTION_INTERVAL);
    if (next)
        query_set(&jump->query, &OPTION_INTERVAL, next);
    else if (!current)
        text_add(message, "This trace has no usable interval. They come from Start and Stop "
                          "events, and from marks.");
    return next || current;
}

static bool next_measure(const Page *page, RowId row, Jump *jump, Text *message)
{
    const Trace *trace = page->inputs.items[0].input->trace;
    Error unused;
    const Measure *shown =
        trace_find_measure(trace, query_text(&page->query, &OPTION_COST_MEASURE), &unused);
    if (!shown || !trace_next_measure(trace, trace->ranked)) {
        text_add(message, "This trace measures only one thing.");
        return false;
    }
    const Measure *next = trace_next_measure(trace, shown);
    query_unset(&jump->query, &OPTION_COST_WAITS);
    query_unset(&jump->query, &OPTION_COST_MEASURE);
    if (next)
        query_set(&jump->query, &OPTION_COST_MEASURE, measure_key(next));
    return true;
}

static bool toggle_labels(const Page *page, RowId row, Jump *jump, Text *message)
{
    const char *key = query_text(&page->query, &OPTION_COST_MEASURE);
    Error unused;
    const Measure *shown = trace_find_measure(page->inputs.items[0].input->trace, key, &unused);
    if (!shown || !measure_label_title(shown)) {
        text_add(message, "These samples have no labels. M steps to allocations, locks, waits, "
                          "exceptions or the JIT.");
        return false;
    }
    cost_leave_modes(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    query_unset(&jump->query, &OPTION_COST_GROUP);
    if (!query_is(&page->query, &OPTION_COST_GROUP, "label"))
        query_set(&jump->query, &OPTION_COST_GROUP, "label");
    return true;
}

/* From a row that is no native function, it leads to the list of those that are. */
static bool show_native(const Page *page, RowId row, Jump *jump, Text *message)
{
    if (row != ROOT_ROW && query_has(&page->query, &OPTION_COST_LINES))
        return cost_lines_open_code(page, row, jump);
    const CostState *state = page->state;
    bool is_center = row != ROOT_ROW && page->rows->detail == cost_detail;
    CenterId center = is_center ? cost_row_center(state, row) : NO_ID;
    VersionId frame = is_center && state->tree.centers.list.items[center].kind <= METHOD_NATIVE
                          ? cost_center_hottest_frame(state, center)
                          : NO_ID;
    const Trace *trace = frame == NO_ID ? NULL : state->tree.sides[SIDE_SUBJECT].trace;
    if (!trace || state->tree.centers.list.items[center].is_group ||
        !(trace_method_of(trace, frame)->kind == METHOD_NATIVE ||
          trace_method_of(trace, frame)->is_native_aot || trace->details.code.count))
        return native_go_to_functions(page, row, jump, message);
    /* The Native pane knows no --benchmark, and would show another trace. */
    if (query_has(&page->query, &OPTION_TRACED_CASE))
        query_set(&jump->query, &OPTION_SUBJECT, page->inputs.items[0].input->name);
    native_open_frame(trace, frame, jump);
    return true;
}

const ViewKey cost_keys[] = {
    {MEANS_TREE, KEY_ACTS, &OPTION_COST_TREE, .hinted = true,
     .help = "the top-down tree; again for the list", .act_with = toggle_mode},
    {MEANS_BOTTOM_UP, KEY_ACTS, &OPTION_COST_BOTTOM_UP, .hinted = true,
     .help = "the bottom-up tree", .act_with = toggle_mode},
    {MEANS_FLAME, KEY_ACTS, &OPTION_COST_FLAME, .hinted = true,
     .help = "the flame graph: arrows walk, Enter zooms in, Esc out", .act_with = toggle_mode},
    {MEANS_MEASURE, KEY_ACTS,
     .help = "the next thing that the trace measures: allocations, locks and so on",
     .act = next_measure},
    COST_LINES_KEY,
    {MEANS_LABELS, KEY_ACTS,
     .help = "list allocated types, exception types or locks instead of methods",
     .act = toggle_labels},
    {MEANS_MINE, KEY_CYCLES, &OPTION_COST_MINE,
     .help = "just my code: library code counts as part of its caller"},
    {MEANS_TOTAL, KEY_CYCLES, &OPTION_COST_INCLUSIVE,
     .help = "rank the list by total, then by self"},
    {MEANS_CALLERS, KEY_ACTS, &OPTION_COST_CALLERS, .help = "the row's callers",
     .act_with = open_toward, .drills = true},
    {MEANS_CALLEES, KEY_ACTS, &OPTION_COST_CALLEES, .help = "the row's callees",
     .act_with = open_toward, .drills = true},
    {MEANS_NEIGHBOURS, KEY_ACTS, .help = "both: the row's callers and callees",
     .act = show_neighbours, .drills = true},
    {MEANS_GROUP, KEY_CYCLES, &OPTION_COST_GROUP,
     .help = "group by module, namespace, type, tier, managed method, label or nothing"},
    {MEANS_FOLD, KEY_ACTS, &OPTION_COST_FOLD,
     .help = "fold the row into its callers; Esc undoes it", .act_with = set_to_row,
     .drills = true},
    {MEANS_HIDE, KEY_ACTS, &OPTION_COST_HIDE, .help = "hide the row's samples; Esc undoes it",
     .act_with = set_to_row, .drills = true},
    {MEANS_ESTIMATES, KEY_ACTS,
     .help = "each method's share over all the traces, with a confidence interval",
     .act = toggle_replicates},
    {MEANS_GATE, KEY_ACTS, .help = "ask whether the row is worth optimising", .act = judge_row,
     .drills = true},
    {MEANS_THREADS, KEY_ACTS, .help = "list the threads, to choose one", .act = toggle_threads},
    {MEANS_PROCESSES, KEY_ACTS, .help = "list the processes, to choose one",
     .act = toggle_processes},
    {MEANS_INTERVAL, KEY_ACTS, .help = "the next named interval, then the whole trace",
     .act = next_interval},
    {MEANS_CODE, KEY_ACTS, .help = "the row's native code, from managed method to instructions",
     .act = show_native, .drills = true},
    {MEANS_SYMBOLS, KEY_ACTS, .help = "the symbols: what has a name, and which PDBs are missing",
     .act = native_go_to_symbols, .drills = true},
    {MEANS_WAITS, KEY_CYCLES, &OPTION_COST_WAITS,
     .help = "where threads were blocked, instead of running"},
    {MEANS_RAW, KEY_CYCLES, &OPTION_RAW,
     .help = "raw samples: with waits, GC polls and generated names"},
    {0},
};
