/* What was measured on each side, in the lines above the rows. */
#include <math.h>
#include <string.h>

#include "views/explain/state.h"

enum { COMPARISONS_NAMED = 8, ROOM_FOR_NAMES = 40 /* in a line of 78 columns */ };

static void add_against(const char *word, const char *baseline, Text *out)
{
    if (baseline)
        text_printf(out, " %s %s", word, baseline);
}

static void add_ratio(double ratio, const char *baseline, Text *out)
{
    if (ratio >= 2)
        text_printf(out, "takes %.*f times as long", ratio < 10, ratio);
    else if (ratio >= 1)
        text_printf(out, "is %.0f%% slower", 100 * (ratio - 1));
    else if (ratio > 0.5)
        text_printf(out, "takes %.0f%% less time", 100 * (1 - ratio));
    else
        text_printf(out, "is %.*f times as fast", ratio > 0.1, 1 / ratio);
    add_against(ratio >= 2 || ratio <= 0.5 ? "as" : "than", baseline, out);
}

static void add_times(double before, double now, Text *out)
{
    text_printf(out, "%s → %s", show_duration(before).text, show_duration(now).text);
}

static void add_measured(const Comparison *comparison, Text *out)
{
    const Work *work = &comparison->explanation.table.work;
    const double *wholes = comparison->explanation.rules.wholes;
    if (comparison->is_timed) {
        add_times(comparison->timing.base_ns, comparison->timing.base_ns * comparison->timing.ratio,
                  out);
        text_add(out, " per operation");
        return;
    }
    add_times(wholes[SIDE_BASE], wholes[SIDE_SUBJECT], out);
    if (work->unit == PER_RUN)
        text_add(out, " for the whole run");
    else
        text_printf(out, "%s per %s, on average", work->is_timed ? "" : " of thread time",
                    work->unit == PER_REQUEST ? "request" : work->interval);
}

/* Without a baseline's name, the sentence does not end in one. */
static void add_direction(const Comparison *comparison, const char *baseline, Text *out)
{
    const Explanation *explanation = &comparison->explanation;
    ChangeDirection direction = comparison_direction(comparison);
    double ratio = comparison_ratio(comparison);
    if (isnan(ratio)) {
        text_add(out, explanation->has_work
                          ? "may be slower or faster: no requests or run to time"
                          : "cannot be compared: one trace has no samples of running code");
    } else if (direction == DIRECTION_SAME) {
        text_printf(out, "is as fast as %s, within noise", baseline ? baseline : "before");
    } else if (direction != DIRECTION_UNKNOWN) {
        add_ratio(ratio, baseline, out);
    } else if (explanation->changes.rows.count) {
        text_add(out, "differs");
        add_against("from", baseline, out);
        text_add(out, ", but not clearly in speed");
    } else {
        text_add(out, ratio > 1 ? "may be slower" : "may be faster");
        add_against("than", baseline, out);
        text_add(out, ", or this is noise");
    }
}

void explain_add_change(const Comparison *comparison, Text *out)
{
    add_direction(comparison, NULL, out);
    if (isnan(comparison_ratio(comparison)))
        return;
    text_add(out, ": ");
    add_measured(comparison, out);
}

static void add_change_line(Page *page, const ExplainState *state, const Comparison *comparison,
                            const char *label)
{
    ChangeDirection direction = comparison_direction(comparison);
    const char *name = *comparison->name ? comparison->short_name : state->side_names[SIDE_SUBJECT];
    const char *baseline = state->side_names[SIDE_BASE];
    bool names_baseline = !*comparison->name && strlen(name) + strlen(baseline) <= ROOM_FOR_NAMES;
    Text text = {0};
    if (state->comparisons.count == 1)
        add_direction(comparison, names_baseline ? baseline : "the baseline", &text);
    else
        explain_add_change(comparison, &text);
    lines_add_fact(&page->headline, label, "%s ", name);
    lines_extend(&page->headline,
                 direction == DIRECTION_SLOWER   ? TONE_BAD
                 : direction == DIRECTION_FASTER ? TONE_GOOD
                                                 : TONE_PLAIN,
                 "%s", text_str(&text));
    text_free(&text);
    if (!comparison->is_traced && comparison_has_changed(comparison))
        lines_extend(&page->headline, TONE_DOUBT, "; not traced");
}

static void describe_times(Lines *lines, const Comparison *comparison)
{
    const Work *work = &comparison->explanation.table.work;
    const double *wholes = comparison->explanation.rules.wholes;
    const SideWork *now = &work->sides[SIDE_SUBJECT];
    const SideWork *before = &work->sides[SIDE_BASE];
    bool has_percentiles = !comparison->is_timed && work->is_timed &&
                           (work->unit == PER_REQUEST || work->unit == PER_INTERVAL) &&
                           isfinite(now->p99) && isfinite(before->p99);
    Text text = {0};
    if (has_percentiles) {
        text_add(&text, "mean ");
        add_times(wholes[SIDE_BASE], wholes[SIDE_SUBJECT], &text);
        text_add(&text, ", median ");
        add_times(before->p50, now->p50, &text);
        text_add(&text, ", p99 ");
        add_times(before->p99, now->p99, &text);
    } else {
        add_measured(comparison, &text);
    }
    lines_add_fact(lines, has_percentiles && work->unit == PER_REQUEST ? "Latency" : "Time", "%s",
                   text_str(&text));
    text_free(&text);
}

static void describe_load(Lines *lines, const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const SideWork *now = &work->sides[SIDE_SUBJECT];
    const SideWork *before = &work->sides[SIDE_BASE];
    if (!work->is_timed)
        lines_add_fact(lines, "Latency", "%s",
                       "unknown without activity ids; `clrlens collect` records them");
    lines_add_fact(lines, "Load", "%s → %s %s per second (%s → %s in all)",
                   show_ratio(before->count / before->seconds).text,
                   show_ratio(now->count / now->seconds).text,
                   work->unit == PER_REQUEST ? "requests" : work->interval,
                   show_count(before->count).text, show_count(now->count).text);
    if (work->mix_shift > explanation->rules.allowance)
        lines_add_fact(lines, "", "%s", "the baseline's mean is adjusted to the new mix of routes");
}

static void describe_rates(Lines *lines, const Explanation *explanation)
{
    if (explanation->table.work.unit == PER_SAMPLE)
        lines_add_fact(lines, "Based on", "%s",
                       "shares of the samples, so when one method grows, the others shrink");
    else
        lines_add_fact(
            lines, "Running", "%.2f → %.2f threads on average; more load would raise that too",
            explanation->running[SIDE_BASE] / 1e9, explanation->running[SIDE_SUBJECT] / 1e9);
}

/* The largest parts of the change that no row has. */
static void describe_rest(Lines *lines, const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const double *wholes = explanation->rules.wholes;
    double least = fabs(wholes[SIDE_SUBJECT] - wholes[SIDE_BASE]) / 10;
    if (fabs(explanation->remainder) < least / 10)
        return;
    double outside = 0;
    double in_rows = wholes[SIDE_SUBJECT] - wholes[SIDE_BASE] - explanation->remainder;
    const MethodChanges *rows = &explanation->changes.rows;
    for (const MethodChange *row = rows->items; row < ARRAY_END(*rows); row++)
        outside += row->is_outside ? change_of(row) : 0;
    if (outside * explanation->remainder < 0 && outside / in_rows > 0.5) {
        lines_add_fact(lines, "Outside", "%s%s below is work that is in no request's time",
                       explain_show_change(work, outside).text, explain_unit_words(work));
        return;
    }
    lines_add_fact(lines, "Rest", "%s%s is not explained by the methods below",
                   explain_show_change(work, explanation->remainder).text,
                   explain_unit_words(work));
    if (explanation->queues && explanation->remainder > least) {
        lines_add_fact(lines, "", "%s",
                       "probably queueing, as those methods keep the threads or CPUs busy");
        return;
    }
    Text kinds = {0};
    for (Spent spent = 0; spent < COUNTED_BYTES; spent++) {
        /* Kinds that cancel each other say nothing of the rest. */
        double part = explanation->rest[spent] / explanation->remainder;
        if (fabs(explanation->rest[spent]) <= least || part < 0 || part > 2)
            continue;
        text_separate(&kinds, ", ");
        text_printf(&kinds, "%s %s", explain_kind_words(spent),
                    explain_show_change(work, explanation->rest[spent]).text);
    }
    if (kinds.len)
        lines_add_fact(lines, "", "mainly %s", text_str(&kinds));
    text_free(&kinds);
}

static void describe_noise(Lines *lines, const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const SideWork *sides = work->sides;
    if (work->is_replicated)
        lines_add_fact(lines, "Noise", "measured across %zu new traces and %zu of the baseline",
                       sides[SIDE_SUBJECT].runs, sides[SIDE_BASE].runs);
    else if (!work->timing)
        lines_add_fact(lines, "Noise",
                       "a method must change by %.0f%% to be listed; more traces lower that",
                       100 * (explanation->rules.allowance - 1));
}

static void describe_only_comparison(Page *page, const Comparison *comparison)
{
    const Explanation *explanation = &comparison->explanation;
    const Work *work = &explanation->table.work;
    Lines *lines = &page->headline;
    if (work->unit == PER_REQUEST || work->unit == PER_INTERVAL)
        describe_load(lines, explanation);
    else if (!work_has_unit(work))
        describe_rates(lines, explanation);
    page->lead_lines = MIN(lines->lines.count, 2U);
    if (work_has_unit(work) &&
        (comparison_has_changed(comparison) || explanation->direction != DIRECTION_SAME))
        describe_rest(lines, explanation);
    if (explanation->threads >= 1.5)
        lines_add_fact(lines, "Threads",
                       "%.1f ran at once, so the methods' running times are divided by that",
                       explanation->threads);
    describe_noise(lines, explanation);
}

/* Those that have rows come first, as the overview repeats only the first two lines. */
void explain_write_headline(Page *page, const ExplainState *state)
{
    Comparison *const *comparisons = state->comparisons.items;
    size_t count = state->comparisons.count;
    size_t named = 0;
    size_t changed = 0;
    bool any_traced = false;
    for (int traced = 1; traced >= 0; traced--) {
        for (size_t i = 0; i < count; i++) {
            if (comparisons[i]->is_traced != traced)
                continue;
            any_traced |= traced;
            changed += comparison_has_changed(comparisons[i]);
            if (named < COMPARISONS_NAMED && (count == 1 || comparison_has_changed(comparisons[i])))
                add_change_line(page, state, comparisons[i], named++ ? "" : "Change");
        }
    }
    if (count == 1 && !isnan(comparison_ratio(comparisons[0])))
        describe_times(&page->headline, comparisons[0]);
    if (count > 1)
        lines_add_fact(
            &page->headline, "Compared", "%s, of which %zu changed beyond noise",
            show_counted((double)count, comparisons[0]->benchmark ? "benchmark" : "program").text,
            changed);
    /* Without traces, the Bench pane's line says it all. */
    page->lead_lines = any_traced ? MIN(page->headline.lines.count, 2U) : 0;
    if (count == 1 && comparisons[0]->explanation.has_work)
        describe_only_comparison(page, comparisons[0]);
}
