#include <math.h>

#include "model/core/number.h"
#include "views/hardware/state.h"

const MetricLabel metric_labels[METRIC_COUNT] = {
    {"ipc", "IPC", "IPC", "instructions per cycle", false, 0},
    {"cache_miss_rate", "Cache", "cache miss rate",
     "the share of last-level cache references that miss", true, 2},
    {"branch_miss_rate", "Branch", "branch miss rate",
     "the share of branches that are mispredicted", true, 2},
    {"l1d_miss_rate", "L1D", "L1D miss rate", "the share of loads that miss the L1 data cache",
     true, 4},
    {"cache_mpki", "Cache/k", "cache MPKI", "last-level misses per 1,000 instructions", false, 5},
    {"branch_mpki", "Branch/k", "branch MPKI", "mispredictions per 1,000 instructions", false, 5},
    {"l1d_mpki", "L1D/k", "L1D MPKI", "data cache misses per 1,000 instructions", false, 6},
    {"l1i_mpki", "L1I/k", "L1I MPKI", "instruction cache misses per 1,000 instructions", false, 6},
    {"dtlb_mpki", "DTLB/k", "DTLB MPKI", "data TLB misses per 1,000 instructions", false, 6},
    {"itlb_mpki", "ITLB/k", "ITLB MPKI", "instruction TLB misses per 1,000 instructions", false, 6},
    {"retiring", "Retire", "retiring", "Top-Down: issue slots that did useful work", true, 3},
    {"bad_speculation", "BadSpec", "bad speculation", "Top-Down: slots lost to wrong guesses", true,
     3},
    {"frontend_bound", "Front", "front end", "Top-Down: slots with nothing decoded to issue", true,
     3},
    {"backend_bound", "Back", "back end", "Top-Down: slots that waited for data or a unit", true,
     3},
};

void hardware_add_compact(Text *out, double events)
{
    static const char units[] = "kMGTPE";
    size_t unit = 0;
    for (; events >= 999.5 && unit + 1 < sizeof units; unit++)
        events /= 1000;
    text_printf(out, "%.*f%.*s",
                !unit || events >= 99.95 ? 0
                : events >= 9.995        ? 1
                                         : 2,
                events, unit > 0, &units[unit ? unit - 1 : 0]);
}

double hardware_share(const HardwareState *state, const CounterSum *sums, size_t counter)
{
    const CounterSum *total = &state->total[counter];
    return isnan(total->events) ? sums[counter].samples / total->samples
                                : sums[counter].events / total->events;
}

Cell hardware_metric_cell(const HardwareState *state, Metric metric, const CounterSum *sums,
                          Text *scratch)
{
    MetricReading reading = metric_read(&state->plan, metric, sums);
    Cell cell = cell_of(metric_labels[metric].is_share ? CELL_SHARE : CELL_NUMBER, reading.value);
    return cell.type == CELL_NUMBER
               ? cell_shown_as(cell, scratch, "%.*f", reading.value < 100 ? 2 : 0, reading.value)
               : cell;
}

static const TimeRange *range_of(const Page *page, RowId row)
{
    return hardware_row(page, row)->is_timed ? &hardware_row(page, row)->range : NULL;
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const HardwareRow *own = hardware_row(page, row);
    return (Cell){CELL_TEXT,
                  own->is_doubtful ? TONE_DOUBT
                  : own->is_whole  ? TONE_STRONG
                                   : TONE_PLAIN,
                  .text = own->name, .brief = own->brief};
}

static Cell get_thread(const Page *page, RowId row, Text *scratch)
{
    const HardwareState *state = page->state;
    return cell_count(state->trace->threads.items[hardware_row(page, row)->thread].tid);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    const HardwareState *state = page->state;
    return cell_of(CELL_SHARE, hardware_share(state, hardware_row(page, row)->sums, state->lead));
}

static Cell get_largest(const Page *page, RowId row, Text *scratch)
{
    const HardwareState *state = page->state;
    Metric largest = metric_largest_category(&state->plan, hardware_row(page, row)->sums);
    return largest == METRIC_COUNT ? UNKNOWN_CELL
                                   : (Cell){CELL_TEXT, .text = metric_labels[largest].key,
                                            .shown = metric_labels[largest].words,
                                            .brief = metric_labels[largest].title};
}

static Cell role_cell(const Page *page, RowId row, size_t role, Text *scratch)
{
    const HardwareState *state = page->state;
    return cell_of(CELL_COUNT, round(counter_plan_total(&state->plan, (CounterRole)role,
                                                        hardware_row(page, row)->sums)
                                         .events));
}

static Cell counter_cell(const Page *page, RowId row, size_t counter, Text *scratch)
{
    Cell cell = cell_of(CELL_COUNT, round(hardware_row(page, row)->sums[counter].events));
    if (cell.type != CELL_UNKNOWN) {
        hardware_add_compact(scratch, cell.number);
        cell.shown = text_str(scratch);
    }
    return cell;
}

static Cell metric_cell(const Page *page, RowId row, size_t metric, Text *scratch)
{
    return hardware_metric_cell(page->state, (Metric)metric, hardware_row(page, row)->sums,
                                scratch);
}

static bool is_recorded(const HardwareState *state, Metric metric)
{
    return metric_read(&state->plan, metric, state->total).state != READING_ABSENT;
}

static void add_counter_columns(Page *page, const HardwareState *state)
{
    enum { NARROWEST = 6, WIDEST = 20 };
    for (size_t i = 0; i < state->trace->hardware.counters.count; i++) {
        const char *name = hardware_counter_name(state, i);
        bool has_role = counter_plan_role(&state->plan, (uint32_t)i) != ROLE_NONE;
        int width = (int)MIN(MAX(slice_of(name).len, (size_t)NARROWEST), (size_t)WIDEST) + 1;
        page_add_columns(
            page,
            &(Column){arena_printf(&page->arena, "count_%s", name), name, .get_nth = counter_cell,
                      .nth = i, .width = width, .help = "how many events this counter counted",
                      .drop_rank = i == state->lead ? 7
                                   : has_role       ? 9
                                                    : 8,
                      .audience = isnan(state->total[i].events) ? FOR_SCRIPTS : FOR_ALL},
            1);
    }
}

static void add_metric_columns(Page *page, const HardwareState *state)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        const MetricLabel *label = &metric_labels[metric];
        page_add_columns(
            page,
            &(Column){label->key, label->title, .get_nth = metric_cell, .nth = metric,
                      .width = (int)MAX(slice_of(label->title).len + 1, label->is_share ? 6U : 5U),
                      .drop_rank = label->drop_rank,
                      .audience = is_recorded(state, metric) ? FOR_ALL : FOR_SCRIPTS,
                      .help = label->help},
            1);
    }
    bool has_all = true;
    for (Metric metric = METRIC_RETIRING; metric < METRIC_COUNT; metric++)
        has_all &= is_recorded(state, metric);
    page_add_columns(page,
                     &(Column){"top_down", "Mostly", get_largest, .width = 9, .drop_rank = 1,
                               .audience = has_all ? FOR_ALL : FOR_SCRIPTS, .left = true,
                               .help = "the largest Top-Down category"},
                     1);
}

FIELDS_OF(hardware_row)
FIELDS_OF(range_of)

void hardware_add_columns(Page *page, const HardwareState *state)
{
    static const char *const titles[] = {[BY_FUNCTION] = "Function",
                                         [BY_MODULE] = "Module",
                                         [BY_INTERVAL] = "Interval",
                                         [BY_THREAD] = "Thread",
                                         [BY_TIME] = "Time"};
    static const Column timed[] = {
        {"from_ms", TIME_FIELD(range_of, from), .rising = true},
        {"to_ms", TIME_FIELD(range_of, to), .rising = true},
    };
    static const Column by_role[] = {
        {"cycles", .get_nth = role_cell, .nth = ROLE_CYCLES},
        {"instructions", .get_nth = role_cell, .nth = ROLE_INSTRUCTIONS},
    };
    page_add_columns(
        page,
        &(Column){"name", titles[state->by], get_name,
                  .needs = state->by == BY_FUNCTION || state->by == BY_THREAD ? 32 : 22,
                  .left = true, .is_name = state->by == BY_FUNCTION,
                  .help = "what the counts are added up by; --by changes it"},
        1);
    if (state->by == BY_FUNCTION)
        page_add_columns(page,
                         &(Column){"module", "Module", TEXT_FIELD(hardware_row, module),
                                   .width = 20, .drop_rank = 10,
                                   .help = "the assembly or native library that holds it"},
                         1);
    if (state->by == BY_THREAD)
        page_add_columns(page, &(Column){"thread", .get = get_thread}, 1);
    if (state->by == BY_INTERVAL)
        page_add_columns(page,
                         &(Column){"occurrences", "Times",
                                   FIELD(CELL_COUNT, hardware_row, occurrences),
                                   .zero_is_unknown = true, .width = 6, .drop_rank = 4,
                                   .help = "how many times the interval occurred"},
                         1);
    if (state->by == BY_INTERVAL || state->by == BY_TIME)
        page_add_columns(page, timed, COUNT_OF(timed));
    page_add_columns(page,
                     &(Column){"share", "Share", get_share, 6,
                               .help = arena_printf(&page->arena, "its share of all %s",
                                                    hardware_counter_name(state, state->lead))},
                     1);
    page_add_columns(page, by_role, COUNT_OF(by_role));
    add_counter_columns(page, state);
    add_metric_columns(page, state);
}
