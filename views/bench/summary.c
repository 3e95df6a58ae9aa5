/* What the Bench page says above its rows, to scripts, and to the overview. */
#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "views/bench/columns.h"
#include "views/page/inputs.h"

#define NOTABLE_WARM_UP 0.1
#define VISIBLE_DIFFERENCE 0.005

static Slice folder_of(const Input *input)
{
    Slice name = slice_of(input->name);
    size_t slash = slice_find_last(name, '/');
    return slice_until(name, slash < name.len ? slash : 0);
}

static void add_side_name(const Page *page, const BenchPool *pool, Text *out)
{
    if (pool->inputs.count == 1) {
        text_add(out, input_distinct_name(page->workspace, pool->inputs.items[0]));
        return;
    }
    text_add(out, show_counted((double)pool->inputs.count, "report").text);
    Slice folder = pool->inputs.count ? folder_of(pool->inputs.items[0]) : slice_of("");
    for (size_t i = 1; i < pool->inputs.count; i++)
        if (!slice_equal(folder, folder_of(pool->inputs.items[i])))
            return;
    folder = slice_file_name(folder);
    if (folder.len)
        text_printf(out, " in %.*s/", (int)folder.len, folder.data);
}

static void name_inputs(Page *page, const BenchState *state)
{
    bench_show_inputs(page, &state->subject, false);
    bench_show_inputs(page, &state->base, true);
    Text text = {0};
    add_side_name(page, &state->subject, &text);
    if (state->compares)
        text_add(&text, "  against  ");
    if (state->base_job)
        text_printf(&text, "job %s%s", bench_job_label(state, state->base_job),
                    state->base.inputs.count ? " of " : "");
    if (state->base.inputs.count || (state->compares && !state->base_job))
        add_side_name(page, &state->base, &text);
    page->subtitle = arena_strdup(&page->arena, text_str(&text));
    text_free(&text);
}

/* Appends "5 launches" or "1 to 5 launches". */
static void add_launch_range(Text *out, const BenchSeriesList *list)
{
    size_t least = SIZE_MAX;
    size_t most = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t count = list->items[i]->launches.count;
        least = count ? MIN(least, count) : least;
        most = MAX(most, count);
    }
    if (least < most)
        text_printf(out, "%zu to ", least);
    text_add(out, show_counted((double)most, "launch").text);
}

static void say_pooling(Page *page, const BenchPool *pool, const char *label)
{
    enum { ROOM = 34 };
    size_t most = 0;
    for (size_t i = 0; i < pool->series.count; i++)
        most = MAX(most, pool->series.items[i].runs.count);
    if (most < 2)
        return;
    Text names = {0};
    for (size_t i = 0; i < pool->inputs.count; i++) {
        const char *name = input_short_name(pool->inputs.items[i]);
        text_separate(&names, ", ");
        if (i && names.len + strlen(name) > ROOM) {
            text_add(&names, "…");
            break;
        }
        text_add(&names, name);
    }
    lines_add_fact(&page->headline, label, "%zu reports, as runs of one build: %s",
                   pool->inputs.count, text_str(&names));
    text_free(&names);
}

static void summarise_list(Page *page, const BenchState *state)
{
    Text text = {0};
    add_launch_range(&text, &state->subjects);
    lines_add_fact(&page->headline, "Bench", "%s, %s each",
                   show_counted((double)state->subjects.count, "benchmark").text, text_str(&text));
    text_free(&text);
    size_t failed = state->comparison.changes[BENCH_FAILED];
    if (failed)
        lines_extend(&page->headline, TONE_BAD, ", %s failed", show_count((double)failed).text);
    const BenchReport *report = state->subject.inputs.items[0]->bench;
    if (*report->runtime && !state->several_jobs && state->subjects.count) {
        Slice runtime = slice_of(bench_runtime(report, state->subjects.items[0]->first->job));
        lines_extend(&page->headline, TONE_PLAIN, ", %.*s", (int)slice_find(runtime, " ("),
                     runtime.data);
    }
    page_add_fact(page, "failed", cell_count(failed));
}

static void warn_of_lone_launches(Page *page, const BenchComparison *comparison)
{
    if (!comparison->lone_launches)
        return;
    size_t assumed = 0;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        assumed += pair->time.basis == BASIS_ASSUMED_NOISE &&
                   MIN(pair->subject->launches.count, pair->base->launches.count) == 1;
    }
    Text noise = {0};
    if (assumed)
        text_printf(&noise, "%g%% noise is assumed", comparison->rules.launch_noise * 100);
    if (assumed == comparison->lone_launches)
        text_add(&noise, ", so only a large change shows");
    else if (assumed)
        text_printf(&noise, " for %s of them, and the rest use the other build's noise",
                    show_count((double)assumed).text);
    else
        text_add(&noise, "the other build's noise is used");
    page_warn(page, "bench.one-launch",
              "%s had only one launch of a build, so the noise between launches is unknown; %s. "
              "Run with --launchCount 5 or more, or give several reports of each build",
              show_counted((double)comparison->lone_launches, "benchmark").text, text_str(&noise));
    text_free(&noise);
}

static bool some_ratio_differs_from_medians(const BenchComparison *comparison)
{
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        if (fabs(log(pair->time.ratio / bench_ratio_of_times(pair))) > VISIBLE_DIFFERENCE)
            return true;
    }
    return false;
}

static void summarise_comparison(Page *page, const BenchState *state)
{
    const BenchComparison *comparison = &state->comparison;
    Lines *headline = &page->headline;
    lines_add_fact(headline, "Bench", "%s",
                   show_counted((double)comparison->pairs.count, "benchmark").text);
    const char *separator = ": ";
    for (BenchChange change = 0; change < BENCH_CHANGE_COUNT; change++) {
        size_t count = comparison->changes[change];
        page_add_fact(page, bench_change_name(change), cell_count(count));
        if (!count)
            continue;
        lines_extend(headline, TONE_PLAIN, "%s", separator);
        lines_extend(headline, bench_change_tone(change), "%s %s", show_count((double)count).text,
                     bench_change_phrase(change));
        separator = ", ";
    }
    Text text = {0};
    add_launch_range(&text, &state->subjects);
    text_add(&text, " against ");
    add_launch_range(&text, &state->bases);
    lines_add_fact(headline, "Compared", "%s; under %g%% counts as no change", text_str(&text),
                   state->rules.threshold * 100);
    text_free(&text);
    if (comparison->assumed_noise) {
        lines_add_fact(headline, "Noise", "too few launches to measure it; ");
        lines_extend(headline, TONE_DOUBT, "%g%% noise assumed", state->rules.launch_noise * 100);
    }
    if (comparison->assumed_noise && comparison->assumed_noise < comparison->judged)
        lines_extend(headline, TONE_DOUBT, " for %s",
                     show_counted((double)comparison->assumed_noise, "benchmark").text);
    if (some_ratio_differs_from_medians(comparison))
        lines_add_fact(headline, "Ratio",
                       "compares each launch with each, so it is not median over median");
    page_add_fact(page, "threshold", cell_of(CELL_SHARE, state->rules.threshold));
    page_add_fact(page, "more_allocations", cell_count(comparison->allocations[ALLOCATION_MORE]));
    warn_of_lone_launches(page, comparison);
}

static void warn_of_doubts(Page *page, const BenchComparison *comparison)
{
    for (const DoubtWords *words = bench_doubt_words; words->doubt; words++) {
        const BenchPair *first = NULL;
        size_t count = 0;
        for (size_t i = 0; words->warning_id && i < comparison->pairs.count; i++)
            if ((comparison->pairs.items[i].doubts & words->doubt) && count++ == 0)
                first = &comparison->pairs.items[i];
        if (count == 1)
            page_warn(page, words->warning_id, "%s: %s",
                      bench_pair_series(first)->first->short_name, words->meaning);
        else if (count)
            page_warn(page, words->warning_id, "%s: %s",
                      show_counted((double)count, "benchmark").text, words->meaning);
    }
}

static Finding *add_finding(Page *page, const BenchSeries *series, Tone tone, Text *text)
{
    Text name = {0};
    Finding *finding =
        page_add_finding(page, tone, "%s %s", series->first->short_name, text_str(text));
    finding->select = arena_strdup(&page->arena, bench_identity(page->state, series, &name));
    text_free(&name);
    text_clear(text);
    return finding;
}

static void find_changes(Page *page, const BenchComparison *comparison)
{
    static const BenchChange changes[] = {BENCH_SLOWER, BENCH_FASTER};
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const BenchPair *pair = bench_largest_change(comparison, changes[i]);
        if (!pair)
            continue;
        bench_describe_change(pair, &text);
        add_finding(page, pair->subject, bench_change_tone(changes[i]), &text);
    }
    const BenchPair *grown = bench_largest_growth(comparison);
    if (grown) {
        text_printf(&text, "allocates %s, up from %s", show_bytes(grown->subject->allocated).text,
                    show_bytes(grown->base->allocated).text);
        add_finding(page, grown->subject, TONE_BAD, &text);
    }
    text_free(&text);
}

static void find_slowest(Page *page, const BenchState *state)
{
    const BenchSeries *slowest = NULL;
    for (size_t i = 0; i < state->subjects.count; i++) {
        const BenchSeries *series = state->subjects.items[i];
        if (series->launches.count &&
            (!slowest || bench_series_time(series) > bench_series_time(slowest)))
            slowest = series;
    }
    if (!slowest)
        return;
    Text text = {0};
    text_printf(
        &text, "%s %s%s", state->subjects.count > 1 ? "is the slowest benchmark, at" : "takes",
        isnan(slowest->median) ? "a mean of " : "", show_duration(bench_series_time(slowest)).text);
    add_finding(page, slowest, TONE_PLAIN, &text);
    text_free(&text);
}

/* Its share is that of the sum of all cases' times. */
static void find_unsteady(Page *page, const BenchState *state)
{
    double whole = 0;
    for (size_t i = 0; i < state->subjects.count; i++)
        whole += fmax(bench_series_time(state->subjects.items[i]), 0);
    Text text = {0};
    for (size_t i = 0; i < state->subjects.count; i++) {
        const BenchSeries *series = state->subjects.items[i];
        const Input *trace = bench_trace_of(page->workspace, series->runs.items[0]);
        double warming = trace ? bench_trace_work(trace).warming : 0;
        if (series->doubts & DOUBT_DRIFT)
            text_add(&text, "never reached a steady state: its time drifts");
        else if (warming >= NOTABLE_WARM_UP)
            text_printf(&text, "never reached a steady state: %s of its time ran before tier-up",
                        show_share(warming).text);
        if (text.len)
            add_finding(page, series, TONE_DOUBT, &text)->share = bench_series_time(series) / whole;
    }
    text_free(&text);
}

static void say_guessed_order(Page *page, const BenchState *state)
{
    for (size_t i = 0; i < state->histories.count; i++) {
        const BenchSeries *series = state->followed.items[i];
        if (state->histories.items[i].by_date || series->runs.count < 2)
            continue;
        lines_extend(&page->headline, TONE_DOUBT, "; order guessed");
        page_warn(page, "bench.order-guessed",
                  "not every report has a date in its title, so their order is a guess from names "
                  "and arguments: %s first, %s last. If that is wrong, number the files from the "
                  "oldest",
                  input_distinct_name(page->workspace, series->runs.items[0].input),
                  input_distinct_name(page->workspace, ARRAY_LAST(series->runs).input));
        return;
    }
}

static void summarise_history(Page *page, const BenchState *state)
{
    size_t stepped = 0;
    const char *first_change = NULL;
    for (size_t i = 0; i < state->histories.count; i++) {
        const BenchPoint *point = state->histories.items[i].last_step;
        if (!point || stepped++)
            continue;
        Text text = {0};
        bench_describe_step(point, &text);
        Finding *finding = add_finding(page, state->followed.items[i],
                                       bench_change_tone(point->step.change), &text);
        finding->option = &OPTION_BENCH_HISTORY;
        finding->value = "";
        first_change = finding->text;
        text_free(&text);
    }
    if (!query_has(&page->query, &OPTION_BENCH_HISTORY)) {
        say_pooling(page, &state->subject, "Combined");
        say_pooling(page, &state->base, "Baseline");
        return;
    }
    lines_add_fact(&page->headline, "History", "%s of %s changed by over %g%% in %s",
                   show_count((double)stepped).text,
                   show_counted((double)state->histories.count, "benchmark").text,
                   state->rules.threshold * 100,
                   show_counted((double)state->everything.inputs.count, "report").text);
    page_add_fact(page, "stepped", cell_count(stepped));
    say_guessed_order(page, state);
    if (first_change)
        lines_add_fact(&page->headline, "", "%s", first_change);
}

void bench_summarise_page(Page *page, const BenchState *state)
{
    const BenchComparison *comparison = &state->comparison;
    bool lists_history = query_has(&page->query, &OPTION_BENCH_HISTORY);
    name_inputs(page, state);
    page_add_fact(page, "cases", cell_count(comparison->pairs.count));
    page->lead_lines = 1;
    if (state->compares) {
        summarise_comparison(page, state);
        find_changes(page, comparison);
    } else if (!lists_history) {
        summarise_list(page, state);
        find_slowest(page, state);
    }
    if (!lists_history)
        find_unsteady(page, state);
    summarise_history(page, state);
    if (state->compares || !lists_history)
        warn_of_doubts(page, comparison);
}
