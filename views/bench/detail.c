/* One case in full: the judgement, each side's figures, the doubts, and every launch. */
#include <math.h>
#include <string.h>

#include "views/bench/state.h"
#include "views/page/inputs.h"

enum { HISTOGRAM_WIDTH = 20, ITERATIONS_WIDTH = 30 };

static void describe_speed(const BenchJudgement *time, Lines *out)
{
    Text text = {0};
    bench_describe_speed(time->ratio, time->low, time->high, &text);
    lines_extend(out, bench_change_tone(time->change), "%s", text_str(&text));
    lines_extend(out, TONE_PLAIN, ", with 90%% confidence or more");
    text_free(&text);
}

static void describe_judgement(const BenchState *state, const BenchPair *pair, Lines *out)
{
    const BenchJudgement *time = &pair->time;
    lines_add_fact(out, "Change", "%s", "");
    if ((time->change == BENCH_SLOWER || time->change == BENCH_FASTER) && !isnan(time->ratio)) {
        describe_speed(time, out);
        return;
    }
    lines_extend(out, bench_change_tone(time->change), "%s", bench_change_name(time->change));
    if (!pair->subject || !pair->base) {
        lines_extend(out, TONE_PLAIN, ": it is only in the %s",
                     pair->base ? "baseline" : "new results");
        return;
    }
    if (!pair->subject->launches.count || !pair->base->launches.count) {
        lines_extend(out, TONE_PLAIN, ": there are no times in the %s",
                     pair->subject->launches.count ? "baseline" : "new results");
        return;
    }
    Text text = {0};
    bench_describe_ratio(pair, &text);
    if (time->within_floor)
        text_printf(&text, ", but the difference is under %g ns (--noise-floor)",
                    state->rules.floor_ns);
    lines_extend(out, TONE_PLAIN, ": %s", text_str(&text));
    if (time->launches_needed) {
        text_clear(&text);
        bench_describe_need(time->launches_needed, "it", &text);
        lines_add_fact(out, "", "%s", text_str(&text));
    }
    text_free(&text);
}

/* The ratio is not that of the two medians shown below it, so this gives both. */
static void describe_ratio(const BenchPair *pair, Lines *out)
{
    const BenchJudgement *time = &pair->time;
    if (isnan(time->ratio))
        return;
    size_t pairs = pair->subject->launches.count * pair->base->launches.count;
    const char *figure = bench_figure_name(time->figure);
    lines_add_fact(out, "Ratio", "%s by %ss", show_ratio(time->ratio).text, figure);
    if (pairs > 1)
        lines_extend(out, TONE_PLAIN, ", over %s launch pairs", show_count((double)pairs).text);
    else
        lines_extend(out, TONE_PLAIN, " (%s / %s)", show_duration(time->subject_ns).text,
                     show_duration(time->base_ns).text);
    double of_times = bench_ratio_of_times(pair);
    if (!isnan(of_times))
        lines_extend(out, TONE_PLAIN, "; medians give %s", show_ratio(of_times).text);
}

static void describe_basis(const BenchState *state, const BenchPair *pair, Lines *out)
{
    if (isnan(pair->time.ratio))
        return;
    lines_add_fact(out, "Test", "%zu against %s: ", pair->subject->launches.count,
                   show_counted((double)pair->base->launches.count, "launch").text);
    if (pair->time.basis == BASIS_ASSUMED_NOISE)
        lines_extend(out, TONE_DOUBT, "%g%% noise between launches is assumed",
                     state->rules.launch_noise * 100);
    else
        lines_extend(out, TONE_PLAIN, "%s test of their %ss",
                     pair->time.basis == BASIS_RANKS ? "Mann-Whitney" : "Student's t",
                     bench_figure_name(pair->time.figure));
    if (!isnan(pair->time.tail_ratio))
        lines_add_fact(out, "Tail", "the slow iterations (90th percentile) have a ratio of %s",
                       show_ratio(pair->time.tail_ratio).text);
}

static void describe_figures(const BenchSeries *series, const char *label, bool compares,
                             Lines *out)
{
    if (!series)
        return;
    if (!series->launches.count) {
        lines_add_fact(out, label, "failed; the BenchmarkDotNet log says why");
        return;
    }
    lines_add_fact(out, label, "%s %s", isnan(series->median) ? "mean" : "median",
                   show_duration(bench_series_time(series)).text);
    if (!isnan(series->median_bounds.low))
        lines_extend(out, TONE_PLAIN, " (%s to %s)", show_duration(series->median_bounds.low).text,
                     show_duration(series->median_bounds.high).text);
    if (!compares && !isnan(series->quartile))
        lines_extend(out, TONE_PLAIN, ", Q1 %s", show_duration(series->quartile).text);
    if (!isnan(series->allocated))
        lines_extend(out, TONE_PLAIN, ", allocates %s", show_bytes(series->allocated).text);
    if (series->failed_runs)
        lines_add_fact(out, "", "failed in %zu of %zu reports", series->failed_runs,
                       series->runs.count);
}

static void widen_to(Bounds *scale, const BenchSeries *series)
{
    if (!series || !series->values.count)
        return;
    scale->low = fmin(scale->low, series->values.values[0]);
    scale->high = fmax(scale->high, series->values.values[series->values.count - 1]);
}

static void describe_shape(const BenchSeries *series, const char *label, Bounds scale, Lines *out)
{
    if (!series || !series->values.count)
        return;
    Text bins = {0};
    bench_add_histogram(&bins, series->values, scale, HISTOGRAM_WIDTH);
    lines_add_fact(out, label, "%s │", show_duration(scale.low).text);
    lines_extend(out, TONE_ACCENT, "%s", text_str(&bins));
    lines_extend(out, TONE_PLAIN, "│ %s  %s", show_duration(scale.high).text,
                 show_counted((double)series->values.count, "iteration").text);
    text_free(&bins);
}

static void describe_launch(const BenchLaunch *launch, size_t number, Bounds scale, Lines *out)
{
    static const char *const drifts[] = {"  speeds up", "", "  slows down"};
    Text levels = {0};
    bench_add_levels(&levels, launch->values, launch->count, scale, ITERATIONS_WIDTH);
    lines_add(out, TONE_PLAIN, "%8zu %8s %8s  ", number, bench_show_time(launch->quartile).text,
              bench_show_time(launch->median).text);
    lines_extend(out, launch->count ? TONE_ACCENT : TONE_QUIET, "%s",
                 launch->count ? text_str(&levels) : "the report has only a summary");
    lines_extend(out, TONE_DOUBT, "%s", drifts[1 + bench_drift(launch)]);
    text_free(&levels);
}

static void describe_launches(const BenchSeries *series, const char *label, Bounds scale,
                              Lines *out)
{
    if (!series || !series->launches.count)
        return;
    lines_add(out, TONE_QUIET, "%-8s %8s %8s  iterations in order", label, "Q1", "median");
    if (series->values.count)
        lines_extend(out, TONE_QUIET, ", %s to %s", show_duration(scale.low).text,
                     show_duration(scale.high).text);
    size_t number = 0;
    for (size_t i = 0; i < series->runs.count; i++) {
        BenchRun run = series->runs.items[i];
        if (!run.result->launch_count)
            lines_add(out, TONE_BAD, "%26s  %s", "failed", input_short_name(run.input));
        for (size_t n = 0; n < run.result->launch_count; n++) {
            describe_launch(&run.result->launches[n], ++number, scale, out);
            if (series->runs.count > 1 && !n)
                lines_extend(out, TONE_QUIET, "  %s", input_short_name(run.input));
        }
    }
}

static void describe_values(const BenchSeries *series, const char *label, Lines *out)
{
    Text values = {0};
    for (size_t i = 0; series && i < series->launches.count; i++) {
        const BenchLaunch *launch = &series->launches.items[i];
        text_clear(&values);
        for (size_t n = 0; n < launch->count; n++) {
            text_separate(&values, ", ");
            text_add(&values, show_duration(launch->values[n]).text);
        }
        if (launch->count)
            lines_add_fact(out, i ? "" : label, "%zu: %s", i + 1, text_str(&values));
    }
    text_free(&values);
}

static void describe_setting(const BenchSeries *series, const char *label, Lines *out)
{
    if (!series)
        return;
    const BenchReport *report = series->runs.items[0].input->bench;
    lines_add_fact(out, label, "%s", series->first->job->text);
    lines_add_fact(out, "", "%s on %s, %s", bench_runtime(report, series->first->job),
                   report->processor, report->os);
}

static void describe_metrics(const BenchCase *result, Lines *out)
{
    if (*result->title && strcmp(result->title, result->method) != 0)
        lines_add_fact(out, "Title", "%s", result->title);
    for (size_t i = 0; i < result->metric_count; i++)
        lines_add_fact(out, i ? "" : "Metrics", "%s %s %s", result->metrics[i].name,
                       show_count(result->metrics[i].value).text, result->metrics[i].unit);
}

void bench_describe_pair(const BenchState *state, const BenchPair *pair, Lines *out)
{
    const BenchSeries *series = bench_pair_series(pair);
    bool compares = state->compares;
    Text title = {0};
    lines_add(out, TONE_STRONG, "%s", bench_identity(state, series, &title));
    text_free(&title);
    Bounds scale = {NAN, NAN};
    widen_to(&scale, pair->subject);
    widen_to(&scale, pair->base);

    if (compares) {
        describe_judgement(state, pair, out);
        describe_ratio(pair, out);
    }
    describe_figures(pair->subject, compares ? "New" : "Time", compares, out);
    describe_shape(pair->subject, "", scale, out);
    describe_figures(pair->base, "Baseline", compares, out);
    describe_shape(pair->base, "", scale, out);
    for (const DoubtWords *words = bench_doubt_words; words->doubt; words++) {
        if (pair->doubts & words->doubt) {
            lines_add(out, TONE_DOUBT, "%-8s ", "Doubt");
            lines_extend(out, TONE_PLAIN, "%s", words->meaning);
        }
    }
    if (compares) {
        lines_start_extras(out);
        describe_basis(state, pair, out);
    }
    describe_launches(pair->subject, compares ? "New" : "Launch", scale, out);
    describe_launches(pair->base, "Baseline", scale, out);
    if (!compares)
        lines_start_extras(out);
    for (size_t i = 0; i < state->followed.count; i++)
        if (state->followed.items[i] == series)
            bench_describe_history(&state->histories.items[i], out);
    describe_setting(pair->subject, "Job", out);
    describe_setting(pair->base, "Old job", out);
    describe_metrics(series->first, out);
    describe_values(pair->subject, compares ? "New" : "Values", out);
    describe_values(pair->base, "Baseline", out);
}
