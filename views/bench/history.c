/* Each case through all reports. A case's row opens into its runs and the marks between them. */
#include <math.h>
#include <string.h>

#include "model/pgo/provenance.h"
#include "views/bench/state.h"
#include "views/page/inputs.h"

enum { TREND_WIDTH = 12, WIDE_TREND = 40 };
/* A trend is drawn over at least this range, so that a steady time looks steady. */
#define LEAST_TREND_RATIO 1.25

/* A row is the index of a history in its low half, and for a point 1 + its index in the high. */
static const BenchHistory *history_of(const Page *page, RowId row)
{
    return &((const BenchState *)page->state)->histories.items[(uint32_t)row];
}

static const BenchSeries *series_of(const Page *page, RowId row)
{
    return ((const BenchState *)page->state)->followed.items[(uint32_t)row];
}

static bool is_case(const Page *page, RowId row)
{
    return row >> 32 == 0;
}

/* For a case's row, its latest run. */
static const BenchPoint *point_of(const Page *page, RowId row)
{
    const BenchHistory *history = history_of(page, row);
    if (!is_case(page, row))
        return &history->points.items[(row >> 32) - 1];
    const BenchPoint *latest = &ARRAY_LAST(history->points);
    while (latest->mark)
        latest--;
    return latest;
}

static const BenchCase *result_of(const Page *page, RowId row)
{
    return point_of(page, row)->run.result;
}

static const BenchPoint *step_of(const Page *page, RowId row)
{
    if (is_case(page, row))
        return history_of(page, row)->last_step;
    return point_of(page, row)->stepped ? point_of(page, row) : NULL;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const BenchState *state = page->state;
    if (parent != ROOT_ROW) {
        for (RowId i = 0; i < history_of(page, parent)->points.count; i++)
            ARRAY_PUSH(*out, parent | (i + 1) << 32);
        return;
    }
    for (int stepped = 1; stepped >= 0; stepped--)
        for (RowId i = 0; i < state->histories.count; i++)
            if ((history_of(page, i)->steps > 0) == stepped)
                ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const char *name = bench_identity(page->state, series_of(page, row), scratch);
    if (is_case(page, row))
        return name;
    const BenchPoint *point = point_of(page, row);
    text_add(scratch, scratch->len ? "" : name);
    text_printf(scratch, " at %s", point->mark ? point->mark->label : point->run.input->name);
    return text_str(scratch);
}

static Shown date_of(const BenchPoint *point)
{
    if (point->mark)
        return bench_show_date(point->mark->date);
    const BenchReport *report = point->run.input->bench;
    return report->date_source == DATE_UNKNOWN ? (Shown){""} : bench_show_date(report->date);
}

static void add_trend(Text *out, const BenchHistory *history, size_t width)
{
    double *values = xmalloc(history->points.count, sizeof *values);
    Bounds scale = {NAN, NAN};
    size_t count = 0;
    for (size_t i = 0; i < history->points.count; i++) {
        const BenchPoint *point = &history->points.items[i];
        if (!point->mark)
            values[count++] = point->time;
        scale = (Bounds){fmin(scale.low, point->time), fmax(scale.high, point->time)};
    }
    scale.high = fmax(scale.high, scale.low * LEAST_TREND_RATIO);
    bench_add_levels(out, values, count, scale, width);
    free(values);
}

void bench_describe_step(const BenchPoint *point, Text *out)
{
    const BenchJudgement *step = &point->step;
    text_add(out, "became ");
    if (isnan(step->ratio))
        text_add(out, bench_change_name(step->change));
    else
        bench_describe_speed(step->ratio, step->low, step->high, out);
    text_printf(out, " in %s", input_short_name(point->run.input));
}

static void describe_step(const BenchPoint *point, Lines *out)
{
    Text text = {0};
    bench_describe_step(point, &text);
    lines_add_fact(out, "Change", "%s", "");
    lines_extend(out, bench_change_tone(point->step.change), "%s", text_str(&text));
    text_free(&text);
}

void bench_describe_history(const BenchHistory *history, Lines *out)
{
    Text trend = {0};
    add_trend(&trend, history, WIDE_TREND);
    lines_add_fact(out, "History", "%s", "");
    lines_extend(out, TONE_ACCENT, "%s", text_str(&trend));
    lines_extend(out, TONE_PLAIN, "  %s%s", history->by_date ? "by date" : "in a guessed order",
                 history->steps ? "" : "; no change beyond noise");
    text_free(&trend);
    for (size_t i = 0; i < history->points.count; i++) {
        const BenchPoint *point = &history->points.items[i];
        if (point->mark)
            lines_add_fact(out, "Update", "%s  %s", date_of(point).text, point->mark->label);
        else if (point->stepped)
            describe_step(point, out);
    }
}

static void describe_runs(const BenchHistory *history, Lines *out)
{
    lines_add(out, TONE_QUIET, "%-16s %8s %8s  report, latest first", "Date", "Q1", "median");
    for (size_t i = history->points.count; i-- > 0;) {
        const BenchPoint *point = &history->points.items[i];
        lines_add(out, TONE_PLAIN, "%-16s ", date_of(point).text);
        if (point->mark)
            lines_extend(out, TONE_ACCENT, "%s", point->mark->label);
        else if (isnan(point->time))
            lines_extend(out, TONE_BAD, "%17s  %s", "failed", input_short_name(point->run.input));
        else
            lines_extend(out, point->stepped ? bench_change_tone(point->step.change) : TONE_PLAIN,
                         "%8s %8s  %s%s", bench_show_time(point->quartile).text,
                         bench_show_time(point->run.result->median).text,
                         input_short_name(point->run.input), point->stepped ? "  changed" : "");
    }
}

static void detail(const Page *page, RowId row, Lines *out)
{
    Text title = {0};
    lines_add(out, TONE_STRONG, "%s", identity(page, row, &title));
    text_free(&title);
    bench_describe_history(history_of(page, row), out);
    const BenchPoint *point = point_of(page, row);
    if (is_case(page, row))
        describe_runs(history_of(page, row), out);
    else if (!point->mark)
        bench_describe(point->run.input, out);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    const BenchCase *first = series_of(page, row)->first;
    const BenchPoint *point = point_of(page, row);
    if (is_case(page, row))
        return bench_name_cell(first, scratch);
    Cell cell = {.type = CELL_TEXT, .text = first->name};
    text_add(scratch, date_of(point).text);
    text_separate(scratch, "  ");
    text_add(scratch, point->mark ? point->mark->label : point->run.input->name);
    size_t len = scratch->len;
    text_add_char(scratch, 0);
    text_printf(scratch, "%s  %s", date_of(point).text,
                point->mark ? point->mark->label : input_short_name(point->run.input));
    cell.shown = scratch->data;
    cell.brief = scratch->data + len + 1;
    cell.tone = point->mark ? TONE_ACCENT : TONE_PLAIN;
    return cell;
}

static Cell get_job(const Page *page, RowId row, Text *scratch)
{
    const BenchJob *job = series_of(page, row)->first->job;
    return (Cell){.type = CELL_TEXT,
                  .text = job->text,
                  .shown = is_case(page, row) ? bench_job_label(page->state, job) : ""};
}

static Cell get_median(const Page *page, RowId row, Text *scratch)
{
    const BenchCase *result = point_of(page, row)->run.result;
    if (result && !result->launch_count)
        return (Cell){.type = CELL_UNKNOWN, .shown = "failed", .tone = TONE_BAD};
    return result ? cell_of(CELL_NS, result->median) : BLANK_CELL;
}

static Cell get_quartile(const Page *page, RowId row, Text *scratch)
{
    return point_of(page, row)->mark ? BLANK_CELL : cell_of(CELL_NS, point_of(page, row)->quartile);
}

static Cell get_trend(const Page *page, RowId row, Text *scratch)
{
    if (!is_case(page, row))
        return BLANK_CELL;
    add_trend(scratch, history_of(page, row), TREND_WIDTH);
    return (Cell){.type = CELL_TEXT, .text = text_str(scratch), .tone = TONE_ACCENT};
}

static Cell get_step_ratio(const Page *page, RowId row, Text *scratch)
{
    const BenchPoint *point = step_of(page, row);
    if (!point)
        return BLANK_CELL;
    Cell cell = cell_of(CELL_NUMBER, point->step.ratio);
    text_printf(scratch, "%s%s", point->step.change == BENCH_SLOWER ? "▲" : "▼",
                isnan(point->step.ratio) ? "" : show_ratio(point->step.ratio).text);
    cell.shown = text_str(scratch);
    cell.tone = bench_change_tone(point->step.change);
    return cell;
}

static Cell get_step(const Page *page, RowId row, Text *scratch)
{
    return cell_text(step_of(page, row) ? bench_change_name(step_of(page, row)->step.change)
                                        : NULL);
}

static Cell get_step_report(const Page *page, RowId row, Text *scratch)
{
    return cell_text(step_of(page, row) ? step_of(page, row)->run.input->name : NULL);
}

static Cell get_steps(const Page *page, RowId row, Text *scratch)
{
    return is_case(page, row) ? cell_count(history_of(page, row)->steps) : BLANK_CELL;
}

static Cell get_reports(const Page *page, RowId row, Text *scratch)
{
    return is_case(page, row) ? cell_count(series_of(page, row)->runs.count) : BLANK_CELL;
}

static Cell get_report(const Page *page, RowId row, Text *scratch)
{
    return cell_text(point_of(page, row)->mark ? NULL : point_of(page, row)->run.input->name);
}

static Cell get_mark(const Page *page, RowId row, Text *scratch)
{
    return cell_text(point_of(page, row)->mark ? point_of(page, row)->mark->label : NULL);
}

static Cell get_date(const Page *page, RowId row, Text *scratch)
{
    const BenchPoint *point = point_of(page, row);
    if (!point->mark && point->run.input->bench->date_source == DATE_UNKNOWN)
        return UNKNOWN_CELL;
    Shown moment =
        provenance_show_moment(point->mark ? point->mark->date : point->run.input->bench->date);
    /* A title's time is local to a machine that it does not name. */
    bool is_local = !point->mark && point->run.input->bench->date_source == DATE_FROM_TITLE;
    text_printf(scratch, "%.*s", (int)strcspn(moment.text, is_local ? "Z" : ""), moment.text);
    return cell_text(text_str(scratch));
}

static Cell get_date_source(const Page *page, RowId row, Text *scratch)
{
    static const char *const sources[] = {[DATE_FROM_TITLE] = "title", [DATE_FROM_FILE] = "file"};
    const BenchPoint *point = point_of(page, row);
    return cell_text(point->mark ? NULL : sources[point->run.input->bench->date_source]);
}

FIELDS_OF(result_of)

void bench_list_history(Page *page, BenchState *state)
{
    static const RowSource rows = {children, identity, is_case, .detail = detail};
    bool lacks_medians = false;
    for (size_t i = 0; i < state->followed.count; i++)
        lacks_medians |= (state->followed.items[i]->doubts & DOUBT_MEAN) != 0;
    const Column columns[] = {
        {"name", "Benchmark", get_name, .left = true,
         .help = "the benchmark and its parameters; unfold it for each report"},
        {"median_ns", "Median", get_median, .width = 7,
         .help = "the median time of one operation; for a benchmark, in its latest report"},
        {"mean_ns", "Mean", FIELD(CELL_NS, result_of, mean), .width = 7,
         .audience = lacks_medians ? FOR_ALL : FOR_SCRIPTS,
         .help = "the mean time of one operation"},
        {"quartile_ns", "Q1", get_quartile, .width = 9, .drop_rank = 2,
         .help = "the lower quartile (Q1) of one operation's time, which noise moves least"},
        {"allocated_bytes", "Alloc", FIELD(CELL_BYTES, result_of, allocated), .width = 8,
         .drop_rank = 3, .help = "bytes allocated by one operation"},
        {"launches", "Launches", FIELD(CELL_COUNT, result_of, launch_count), .width = 9,
         .drop_rank = 4, .help = "how many processes measured it"},
        {"trend", "Trend", get_trend, .width = TREND_WIDTH, .audience = FOR_PEOPLE, .left = true,
         .help = "the lower quartile in each report, oldest first"},
        {"step_ratio", "Change", get_step_ratio, .width = 6,
         .help = "the time after a change over the time before it: ▲ slower, ▼ faster. For a "
                 "benchmark, its latest change"},
        {"step", .get = get_step, .left = true},
        {"step_report", .get = get_step_report, .left = true},
        {"steps", "Changes", get_steps, .width = 7, .drop_rank = 1,
         .help = "how many times it became slower or faster, beyond noise"},
        {"reports", "Reports", get_reports, .width = 8, .drop_rank = 5,
         .help = "how many reports hold it"},
        {"job", "Job", get_job, .width = 10, .left = true,
         .audience = state->several_jobs ? FOR_ALL : FOR_SCRIPTS,
         .help = "the BenchmarkDotNet job that ran it"},
        {"report", .get = get_report, .left = true},
        {"date", .get = get_date, .left = true},
        {"date_source", .get = get_date_source, .left = true},
        {"mark", .get = get_mark, .left = true},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->is_tree = true;
    page->open_depth = 1;
}

/* The base is the older side, so where no dates tell the order its reports come first. */
static void pool_everything(const Page *page, BenchState *state)
{
    InputList inputs = {0};
    for (size_t i = 0; i < state->base.inputs.count; i++)
        ARRAY_PUSH(inputs, state->base.inputs.items[i]);
    for (size_t i = 0; i < state->subject.inputs.count; i++)
        ARRAY_PUSH(inputs, state->subject.inputs.items[i]);
    state->everything = bench_pool(inputs.items, inputs.count);
    bench_keep_series(page, &state->everything, &state->followed);
    ARRAY_FREE(inputs);
}

static void doubt_pooling(BenchState *state)
{
    Map stepped = {0};
    for (size_t i = 0; i < state->followed.count; i++)
        if (state->histories.items[i].steps)
            map_put(&stepped, (uintptr_t)state->followed.items[i], 0);
    for (size_t i = 0; i < state->comparison.pairs.count; i++) {
        BenchPair *pair = &state->comparison.pairs.items[i];
        if (map_get(&stepped, (uintptr_t)pair->subject) != NO_ID ||
            map_get(&stepped, (uintptr_t)pair->base) != NO_ID)
            pair->doubts |= DOUBT_STEP;
        state->comparison.doubts |= pair->doubts;
    }
    map_free(&stepped);
}

void bench_follow(Page *page, BenchState *state)
{
    if (query_has(&page->query, &OPTION_BENCH_HISTORY)) {
        pool_everything(page, state);
    } else {
        const BenchSeriesList *sides[] = {&state->subjects, &state->bases};
        for (size_t side = 0; side < COUNT_OF(sides); side++)
            for (size_t i = 0; i < sides[side]->count; i++)
                if (sides[side]->items[i]->runs.count > 1)
                    ARRAY_PUSH(state->followed, sides[side]->items[i]);
    }
    for (size_t i = 0; i < state->followed.count; i++)
        ARRAY_PUSH(state->histories, bench_history(state->followed.items[i], &state->marks,
                                                   &state->rules, state->followed.count));
    doubt_pooling(state);
}
