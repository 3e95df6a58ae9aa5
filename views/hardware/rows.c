/* The rows of the table: functions, modules, intervals, threads or steps of time. */
#include <math.h>

#include "model/core/number.h"
#include "views/hardware/state.h"
#include "views/page/inputs.h"

const char *const hardware_row_meanings[MEANING_COUNT] = {"function", "module", "interval",
                                                          "thread", "time"};

enum { USUAL_STEPS = 20, MOST_STEPS = 100000 };

static CounterSum *keep(HardwareState *state, CounterSum *table)
{
    ARRAY_PUSH(state->tables, table);
    return table;
}

static size_t width_of(const HardwareState *state)
{
    return state->trace->hardware.counters.count;
}

static bool has_events(const HardwareState *state, const CounterSum *sums)
{
    for (size_t i = 0; i < width_of(state); i++)
        if (sums[i].events > 0 || sums[i].samples > 0)
            return true;
    return false;
}

static void add_centers(Page *page, HardwareState *state, const Scope *scope)
{
    state->centers = centers_new(state->by == BY_MODULE ? GROUP_BY_MODULE : GROUP_BY_METHOD, false);
    const CounterSum *sums =
        keep(state, hardware_sum_by_center(state->trace, scope, &state->centers,
                                           query_has(&page->query, &OPTION_HARDWARE_INCLUSIVE)));
    for (size_t i = 0; i < state->centers.list.count; i++, sums += width_of(state)) {
        const Center *center = &state->centers.list.items[i];
        if (has_events(state, sums))
            ARRAY_PUSH(state->rows,
                       (HardwareRow){center->name, center->name + center->parts.type,
                                     center->module, sums,
                                     .is_doubtful = center->kind >= METHOD_UNRESOLVED});
    }
    state->total = sums;
}

static void add_threads(Page *page, HardwareState *state, const Scope *scope)
{
    const Trace *trace = state->trace;
    const CounterSum *sums = keep(state, hardware_sum_by_thread(trace, scope));
    Text name = {0};
    for (uint32_t i = 0; i < trace->threads.count; i++, sums += width_of(state)) {
        if (!has_events(state, sums))
            continue;
        text_clear(&name);
        trace_describe_thread(trace, i, &name);
        ARRAY_PUSH(state->rows, (HardwareRow){arena_strdup(&page->arena, text_str(&name)),
                                              .sums = sums, .thread = i});
    }
    text_free(&name);
}

/* A row for each of `ranges`, counting only the times that the scope has too. */
static CounterSum *sum_within(HardwareState *state, const Scope *scope, const TimeRanges *ranges)
{
    size_t width = width_of(state);
    TimeRanges parts = {0};
    IdList owners = {0};
    for (size_t i = 0, j = 0; i < ranges->count && j < scope->ranges.count;) {
        TimeRange own = ranges->items[i];
        TimeRange allowed = scope->ranges.items[j];
        TimeRange part = {MAX(own.from, allowed.from), MIN(own.to, allowed.to)};
        if (part.from <= part.to) {
            ARRAY_PUSH(parts, part);
            ARRAY_PUSH(owners, (uint32_t)i);
        }
        *(own.to <= allowed.to ? &i : &j) += 1;
    }
    CounterSum *by_part = hardware_sum_by_range(state->trace, scope, &parts);
    CounterSum *table = keep(state, xcalloc(ranges->count * width, sizeof *table));
    for (size_t i = 0; i < ranges->count * width; i++)
        table[i] = (CounterSum){0 * state->total[i % width].events,
                                0 * state->total[i % width].samples, 0}; /* unknown stays so */
    for (size_t i = 0; i < owners.count; i++)
        hardware_sums_add(table + owners.items[i] * width, by_part + i * width, width);
    free(by_part);
    ARRAY_FREE(parts);
    ARRAY_FREE(owners);
    return table;
}

static void add_timed_row(HardwareState *state, const char *name, TimeRange range,
                          const CounterSum *sums, bool is_occurrence)
{
    ARRAY_PUSH(state->rows, (HardwareRow){name, .sums = sums, .range = range, .is_timed = true,
                                          .is_occurrence = is_occurrence});
}

static bool overlaps_scope(const Scope *scope, TimeRange range)
{
    size_t at = time_ranges_first_reaching(&scope->ranges, range.from);
    return at < scope->ranges.count && scope->ranges.items[at].from <= range.to;
}

static void add_interval(Page *page, HardwareState *state, const Scope *scope,
                         const Interval *interval)
{
    size_t width = width_of(state);
    const char *name = trace_text(state->trace, interval->name);
    const CounterSum *table = sum_within(state, scope, &interval->ranges);
    CounterSum *total = arena_alloc(&page->arena, width * sizeof *total);
    size_t first = state->rows.count;
    Slice brief = slice_file_name(slice_of(name));
    ARRAY_PUSH(state->rows, (HardwareRow){name, brief.data, .sums = total});
    for (size_t i = 0; i < interval->ranges.count; i++) {
        if (!overlaps_scope(scope, interval->ranges.items[i]))
            continue;
        hardware_sums_add(total, table + i * width, width);
        add_timed_row(state, arena_printf(&page->arena, "%s #%zu", name, i + 1),
                      interval->ranges.items[i], table + i * width, true);
        ARRAY_LAST(state->rows).brief = ARRAY_LAST(state->rows).name + (brief.data - name);
    }
    state->rows.items[first].occurrences = state->rows.count - first - 1;
    if (!state->rows.items[first].occurrences)
        state->rows.count = first;
}

static void add_intervals(Page *page, HardwareState *state, const Scope *scope)
{
    ARRAY_PUSH(state->rows,
               (HardwareRow){"[all in scope]", .sums = state->total, .is_whole = true});
    Intervals intervals = intervals_find(state->trace);
    Text faults = {0};
    for (size_t i = 0; i < intervals.count; i++) {
        add_interval(page, state, scope, &intervals.items[i]);
        text_clear(&faults);
        interval_describe_faults(&intervals.items[i], &faults);
        if (faults.len)
            page_warn(page, "hardware.interval", "interval %s: %s",
                      trace_text(state->trace, intervals.items[i].name), text_str(&faults));
    }
    text_free(&faults);
    intervals_free(&intervals);
}

/* The next 1, 2 or 5 times a power of ten. */
static int64_t round_step(int64_t least)
{
    int64_t power = 1;
    while (power <= least / 10)
        power *= 10;
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static bool add_steps(Page *page, HardwareState *state, const Scope *scope, Error *error)
{
    if (!state->trace->has_times)
        return error_set(error, "it has no times, so --by time cannot apply; leave it out");
    TimeRange window = scope_window(scope);
    window = (TimeRange){MAX(window.from, 0), MIN(window.to, state->trace->duration)};
    int64_t length = window.to - window.from;
    double step =
        query_number(&page->query, &OPTION_HARDWARE_STEP, (double)round_step(length / USUAL_STEPS));
    if (step < 1 || (double)length / step > MOST_STEPS)
        return error_set(error, "--step would give more than %s rows; give a longer one",
                         show_count(MOST_STEPS).text);
    int64_t stride = (int64_t)MIN(step, (double)length + 1);
    TimeRanges steps = {0};
    for (int64_t from = window.from; from < window.to || !steps.count; from += stride)
        ARRAY_PUSH(steps, (TimeRange){from, from + stride - 1});
    ARRAY_LAST(steps).to = window.to;
    const CounterSum *table = sum_within(state, scope, &steps);
    for (size_t i = 0; i < steps.count; i++) {
        TimeRange range = steps.items[i];
        add_timed_row(state,
                      arena_printf(&page->arena, "from %s ms",
                                   show_exact((double)range.from / NS_PER_MS).text),
                      range, table + i * width_of(state), false);
    }
    ARRAY_FREE(steps);
    return true;
}

bool hardware_fill_rows(Page *page, HardwareState *state, const Scope *scope, Error *error)
{
    if (state->by == BY_FUNCTION || state->by == BY_MODULE) {
        add_centers(page, state, scope);
        return true;
    }
    state->total = keep(state, hardware_sum(state->trace, scope));
    if (state->by == BY_THREAD)
        add_threads(page, state, scope);
    else if (state->by == BY_INTERVAL)
        add_intervals(page, state, scope);
    return state->by != BY_TIME || add_steps(page, state, scope, error);
}
