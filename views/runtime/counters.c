/* One row for each series, which opens into its points. */
#include "views/runtime/counters.h"

#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "model/core/sort.h"

enum { TREND_WIDTH = 12 };

static const Option series_option = {"series", VALUE_TEXT, "PAT",
                                     "list the points of the series that match", .drills = true};
static const Option points_option = {
    "points", VALUE_NONE, .help = "list every data point, instead of one row for each series"};

static void free_state(void *state)
{
    ARRAY_FREE(((CountersState *)state)->rows);
}

static void list_series(const Page *page, RowId parent, RowIds *out)
{
    for (uint32_t i = 0; i < ((const CountersState *)page->state)->rows.count; i++)
        ARRAY_PUSH(*out, map_pair(i, 0));
}

static void list_points(const Page *page, RowId parent, RowIds *out)
{
    const CountersState *state = page->state;
    for (uint32_t i = 0; i < state->rows.count; i++)
        for (uint32_t point = 0; point < state->rows.items[i].summary.point_count; point++)
            ARRAY_PUSH(*out, map_pair(i, point));
}

static const Series *series_of(const Page *page, RowId row)
{
    return series_row(page, row)->series;
}

static const SeriesSummary *summary_of(const Page *page, RowId row)
{
    return &series_row(page, row)->summary;
}

static const SeriesPoint *point_of(const Page *page, RowId row)
{
    return &summary_of(page, row)->points[(uint32_t)row];
}

static const char *series_identity(const Page *page, RowId row, Text *scratch)
{
    return series_row(page, row)->label;
}

static const char *point_identity(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "%s at %.3f ms", series_row(page, row)->label,
                (double)point_of(page, row)->time / NS_PER_MS);
    return text_str(scratch);
}

static bool open_series(const Page *page, RowId row, Jump *jump)
{
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_FILTER);
    query_set(&jump->query, &series_option, series_row(page, row)->label);
    return true;
}

/* A name may be an EventCounter's or a meter's, and only the tags tell some rows apart. */
static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const Series *series = series_of(page, row);
    const char *name = counters_text(page, series->name);
    Cell cell = {.type = CELL_TEXT, .text = name};
    cell.shown = series_row(page, row)->label + strlen(counters_text(page, series->provider)) + 1;
    if (!series->tags)
        return cell;
    text_printf(scratch, "%s{", name);
    const char *separator = "";
    for (Slice rest = slice_of(counters_text(page, series->tags)); rest.len;
         rest = slice_from(rest, slice_find(rest, ",") + 1), separator = ",") {
        Slice tag = slice_until(rest, slice_find(rest, ","));
        size_t equals = slice_find(tag, "=");
        text_add(scratch, separator);
        text_add_slice(scratch, equals < tag.len ? slice_from(tag, equals + 1) : tag);
    }
    text_add_char(scratch, '}');
    cell.brief = text_str(scratch);
    return cell;
}

static Cell get_kind(const Page *page, RowId row, Text *scratch)
{
    return cell_text(series_kind_name(series_of(page, row)->kind));
}

static Cell get_pid(const Page *page, RowId row, Text *scratch)
{
    const Trace *trace = ((const CountersState *)page->state)->trace;
    uint64_t pid = trace->processes.items[series_of(page, row)->process].pid;
    return pid ? cell_of(CELL_NUMBER, (double)pid) : UNKNOWN_CELL;
}

static Cell get_trend(const Page *page, RowId row, Text *scratch)
{
    series_add_sparkline(summary_of(page, row), false, TREND_WIDTH, scratch);
    Cell cell = cell_text(text_str(scratch));
    cell.tone = summary_of(page, row)->max > summary_of(page, row)->min ? TONE_ACCENT : TONE_QUIET;
    return cell;
}

static Cell get_time(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_time(point_of(page, row)->time);
    return cell_shown_as(cell, scratch, "%.3f s", cell.number / 1000);
}

static Cell figure(const Page *page, RowId row, double value, Text *scratch)
{
    return series_cell(page, series_of(page, row), value, scratch);
}

FIELDS_OF(series_of)
FIELDS_OF(summary_of)
FIELDS_OF(point_of)

static void add_name_columns(Page *page)
{
    bool several = ((const CountersState *)page->state)->trace->processes.count > 1;
    const Column columns[] = {
        {"name", "Series", get_name, .left = true, .is_name = true,
         .help = "the counter or instrument, with its tags"},
        {"provider", "Provider", NAME_FIELD(series_of, provider), .width = 16, .drop_rank = 3,
         .help = "the EventSource or the meter"},
        {"tags", "Tags", NAME_FIELD(series_of, tags), .audience = FOR_SCRIPTS},
        {"kind", "Kind", get_kind, .width = 9, .drop_rank = 5, .left = true,
         .help = "the type of counter or instrument; the detail says what a point means"},
        {"unit", "Unit", NAME_FIELD(series_of, unit), .audience = FOR_SCRIPTS},
        {"pid", "Pid", get_pid, .width = 7, .audience = several ? FOR_ALL : FOR_SCRIPTS,
         .rising = true, .help = "the process that reported it"},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
}

static void show_series(Page *page)
{
    static const RowSource rows = {list_series, series_identity, .detail = series_detail,
                                   .open = open_series};
    static const Column columns[] = {
        {"last", "Last", FIELD_AS(figure, summary_of, last), .width = 9,
         .help = "its last value; + marks an increase over one interval"},
        {"min", "Min", FIELD_AS(figure, summary_of, min), .width = 9, .drop_rank = 4,
         .help = "its lowest value"},
        {"mean", "Mean", FIELD_AS(figure, summary_of, mean), .width = 9, .drop_rank = 2,
         .help = "the mean of its values"},
        {"max", "Max", FIELD_AS(figure, summary_of, max), .width = 9, .drop_rank = 1,
         .help = "its highest value"},
        {"trend", "Trend", get_trend, .width = TREND_WIDTH, .audience = FOR_PEOPLE, .left = true,
         .help = "its values over time, scaled from 0 to the largest"},
        {"points", "Points", FIELD(CELL_COUNT, summary_of, point_count), .audience = FOR_SCRIPTS},
        {"total", "Added", FIELD_AS(figure, summary_of, added), .audience = FOR_SCRIPTS},
        {"count", "Count", FIELD(CELL_COUNT, summary_of, count), .audience = FOR_SCRIPTS},
        {"p50", "p50", FIELD_AS(figure, summary_of, quantiles[0]), .audience = FOR_SCRIPTS},
        {"p95", "p95", FIELD_AS(figure, summary_of, quantiles[1]), .audience = FOR_SCRIPTS},
        {"p99", "p99", FIELD_AS(figure, summary_of, quantiles[2]), .audience = FOR_SCRIPTS},
        {"description", "Description", NAME_FIELD(series_of, description), .audience = FOR_SCRIPTS},
    };
    page->rows = &rows;
    page_add_columns(page, columns, COUNT_OF(columns));
}

static void show_points(Page *page, const CountersState *state)
{
    static const RowSource rows = {list_points, point_identity, .detail = series_detail};
    bool histograms = true;
    for (size_t i = 0; i < state->rows.count; i++)
        histograms &= state->rows.items[i].series->kind == SERIES_HISTOGRAM;
    Audience of_histograms = histograms ? FOR_ALL : FOR_SCRIPTS;
    const Column columns[] = {
        {"time_ms", "Time", get_time, .width = 10, .rising = true,
         .help = "when it was reported, from the start of the trace"},
        {"value", "Value", FIELD_AS(figure, point_of, value), .width = 9,
         .help = "the value that was reported then"},
        {"total", "Added", FIELD_AS(figure, point_of, added), .width = 9,
         .drop_rank = 2 * histograms,
         .help = "a counter's change, or the sum of a histogram's measurements"},
        {"count", "Count", FIELD(CELL_COUNT, point_of, count), .width = 7, .drop_rank = 1,
         .audience = of_histograms,
         .help = "how many measurements the histogram took in the interval"},
        {"p50", "p50", FIELD_AS(figure, point_of, quantiles[0]), .width = 8,
         .audience = of_histograms, .help = "half of the measurements were below this"},
        {"p95", "p95", FIELD_AS(figure, point_of, quantiles[1]), .width = 8,
         .audience = of_histograms, .help = "95% of the measurements were below this"},
        {"p99", "p99", FIELD_AS(figure, point_of, quantiles[2]), .width = 8,
         .audience = of_histograms, .help = "99% of the measurements were below this"},
    };
    page->rows = &rows;
    page_add_columns(page, columns, COUNT_OF(columns));
}

static bool is_framework(const Trace *trace, const Series *series)
{
    Slice provider = names_slice(trace->names, series->provider);
    return slice_starts(provider, "System.") || slice_starts(provider, "Microsoft");
}

/* The application's own come first. */
static int by_label(const void *context, uint32_t left, uint32_t right)
{
    const Trace *trace = context;
    const Series *a = &trace->counters.series.items[left];
    const Series *b = &trace->counters.series.items[right];
    int order = is_framework(trace, a) - is_framework(trace, b);
    const NameId parts[][2] = {{a->provider, b->provider}, {a->name, b->name}, {a->tags, b->tags}};
    for (size_t i = 0; !order && i < COUNT_OF(parts); i++)
        order = strcmp(trace_text(trace, parts[i][0]), trace_text(trace, parts[i][1]));
    return order;
}

static const char *label_of(Page *page, const Series *series)
{
    return arena_printf(&page->arena, "%s/%s%s%s%s", counters_text(page, series->provider),
                        counters_text(page, series->name), series->tags ? "{" : "",
                        counters_text(page, series->tags), series->tags ? "}" : "");
}

static void choose_rows(Page *page, CountersState *state, const Input *input, const bool *processes)
{
    const Counters *counters = &state->trace->counters;
    ScopeRequest scope = input_scope_request(&page->query, input);
    uint32_t *order = sort_new_ids(counters->series.count, by_label, state->trace);
    for (size_t i = 0; i < counters->series.count; i++) {
        const Series *series = &counters->series.items[order[i]];
        SeriesRow row = {series, label_of(page, series),
                         series_summarise(series, scope.from, scope.to)};
        if (processes[series->process] && row.summary.point_count && page_keeps(page, row.label))
            ARRAY_PUSH(state->rows, row);
    }
    free(order);
}

/* A whole label or name wins over a part of one. */
static void keep_named(const Page *page, CountersState *state, const char *pattern)
{
    size_t kept = 0;
    for (int exact = 1; exact >= 0 && !kept; exact--) {
        for (size_t i = 0; i < state->rows.count; i++) {
            SeriesRow row = state->rows.items[i];
            if (exact ? strcmp(pattern, row.label) == 0 ||
                            strcasecmp(pattern, counters_text(page, row.series->name)) == 0
                      : pattern_matches(pattern, slice_of(row.label)))
                state->rows.items[kept++] = row;
        }
    }
    state->rows.count = kept;
}

static void summarise(Page *page, const CountersState *state, const Input *input)
{
    const Counters *counters = &state->trace->counters;
    size_t points = 0;
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (size_t i = 0; i < state->rows.count; i++) {
        const SeriesSummary *summary = &state->rows.items[i].summary;
        points += summary->point_count;
        first = MIN(first, summary->points[0].time);
        last = MAX(last, summary->points[summary->point_count - 1].time);
    }
    page_add_fact(page, "series", cell_count(state->rows.count));
    page_add_fact(page, "points", cell_count(points));
    page_add_fact(page, "first_ms", points ? cell_time(first) : UNKNOWN_CELL);
    page_add_fact(page, "last_ms", points ? cell_time(last) : UNKNOWN_CELL);
    lines_add_fact(&page->headline, "Counters", "%s of %s series",
                   show_count((double)state->rows.count).text,
                   show_count((double)counters->series.count).text);
    if (points) {
        lines_extend(&page->headline, TONE_PLAIN, "; %s from %s to %s",
                     show_counted((double)points, "point").text, show_duration((double)first).text,
                     show_duration((double)last).text);
    }
    for (size_t i = 0; i < counters->problems.count; i++)
        page_warn(page, "counters.runtime", "%s: %s", input_short_name(input),
                  trace_text(state->trace, counters->problems.items[i]));
}

static bool build(Page *page, Error *error)
{
    Sides sides;
    if (!runtime_choose_sides(page,
                              "No input holds counters. Record some with `clrlens collect "
                              "--profile counters --pid PID -o counters.nettrace`.",
                              &sides, error))
        return false;
    const bool *processes =
        sides.subject ? runtime_chosen_processes(page, sides.subject, false) : NULL;
    if (!processes)
        return true;
    CountersState *state = page_new_state(page, sizeof *state, free_state);
    state->trace = sides.subject->trace;
    choose_rows(page, state, sides.subject, processes);
    const char *pattern = query_text(&page->query, &series_option);
    if (pattern)
        keep_named(page, state, pattern);
    add_name_columns(page);
    if (pattern || query_has(&page->query, &points_option))
        show_points(page, state);
    else
        show_series(page);
    summarise(page, state, sides.subject);
    page->empty = "No series matches, or none has a point in this range of time.";
    return true;
}

static const Option *const options[] = {
    &series_option, &points_option, &OPTION_FILTER,  &OPTION_PROCESS,
    &OPTION_FROM,   &OPTION_TO,     &OPTION_SUBJECT, NULL};

static const ViewKey keys[] = {
    RUNTIME_LIST_KEY,
    {MEANS_RAW, KEY_CYCLES, &points_option,
     .help = "list every data point, or one row for each series"},
    {0},
};

const View counters_view = {
    .command = "counters",
    .title = "Runtime",
    .digit = '8',
    .arguments = "TRACE",
    .purpose = "EventCounters and Metrics as series over time",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = runtime_has_counters,
    .build = build,
};
