/* What was measured on each side, in the lines above the rows. */
#include <math.h>

#include "views/explain/state.h"

enum { COMPARISONS_NAMED = 8 };

static void add_ratio(double ratio, Text *out)
{
    if (ratio >= 2)
        text_printf(out, "takes %.1f times as long", ratio);
    else if (ratio >= 1)
        text_printf(out, "is %.0f%% slower", 100 * (ratio - 1));
    else if (ratio > 0.5)
        text_printf(out, "takes %.0f%% less time", 100 * (1 - ratio));
    else
        text_printf(out, "is %.1f times as fast", 1 / ratio);
}

static void add_times(double before, double now, Text *out)
{
    text_printf(out, " went from %s to %s", show_duration(before).text, show_duration(now).text);
}

/* A fault in one route of several moves the mean, and leaves the median. */
static bool median_tells_it(const Comparison *comparison)
{
    const SideWork *sides = comparison->explanation.table.work.sides;
    double of_median = log(sides[SIDE_SUBJECT].p50 / sides[SIDE_BASE].p50);
    return comparison_direction(comparison) >= DIRECTION_SLOWER &&
           of_median / log(comparison_ratio(comparison)) >= 0.5;
}

static void add_measured(const Comparison *comparison, Text *out)
{
    const Work *work = &comparison->explanation.table.work;
    const double *wholes = comparison->explanation.rules.wholes;
    if (comparison->is_timed) {
        text_add(out, "an operation");
        add_times(comparison->timing.base_ns, comparison->timing.base_ns * comparison->timing.ratio,
                  out);
        return;
    }
    const char *noun = work->unit == PER_REQUEST ? "request" : work->interval;
    bool by_median = median_tells_it(comparison);
    if (work->unit == PER_RUN)
        text_add(out, "the run");
    else if (!work->is_timed)
        text_printf(out, "thread time for one %s", noun);
    else
        text_printf(out, "the %s %s", by_median ? "median" : "mean", noun);
    add_times(by_median ? work->sides[SIDE_BASE].p50 : wholes[SIDE_BASE],
              by_median ? work->sides[SIDE_SUBJECT].p50 : wholes[SIDE_SUBJECT], out);
}

void explain_add_change(const Comparison *comparison, Text *out)
{
    const Explanation *explanation = &comparison->explanation;
    ChangeDirection direction = comparison_direction(comparison);
    double ratio = comparison_ratio(comparison);
    if (isnan(ratio)) {
        text_add(out, explanation->has_work
                          ? "may be slower or faster: no unit of work is recorded"
                          : "cannot be compared: one side has no working samples");
        return;
    }
    if (direction == DIRECTION_SAME)
        text_add(out, !comparison->is_timed && explanation->table.work.unit == PER_RUN
                          ? "takes as long as before"
                          : "is as fast as before");
    else if (direction == DIRECTION_UNKNOWN)
        text_add(out, explanation->changes.rows.count ? "differs, but not clearly in speed"
                      : ratio > 1                     ? "may be slower, or this is noise"
                                                      : "may be faster, or this is noise");
    else if (median_tells_it(comparison))
        text_printf(out, "is %s", direction_name(direction));
    else
        add_ratio(ratio, out);
    text_add(out, ": ");
    add_measured(comparison, out);
}

static void add_change_line(Page *page, const ExplainState *state, const Comparison *comparison,
                            const char *label)
{
    ChangeDirection direction = comparison_direction(comparison);
    Text text = {0};
    explain_add_change(comparison, &text);
    lines_add_fact(&page->headline, label, "%s ",
                   *comparison->name ? comparison->short_name : state->side_names[SIDE_SUBJECT]);
    lines_extend(&page->headline,
                 direction == DIRECTION_SLOWER   ? TONE_BAD
                 : direction == DIRECTION_FASTER ? TONE_GOOD
                                                 : TONE_PLAIN,
                 "%s", text_str(&text));
    text_free(&text);
    if (!comparison->is_traced && comparison_has_changed(comparison))
        lines_extend(&page->headline, TONE_DOUBT, "; not traced");
}

static void describe_units(Lines *lines, const Comparison *comparison)
{
    const Explanation *explanation = &comparison->explanation;
    const Work *work = &explanation->table.work;
    const SideWork *now = &work->sides[SIDE_SUBJECT];
    const SideWork *before = &work->sides[SIDE_BASE];
    bool by_median = median_tells_it(comparison);
    Text text = {0};
    add_times(by_median ? explanation->rules.wholes[SIDE_BASE] : before->p50,
              by_median ? explanation->rules.wholes[SIDE_SUBJECT] : now->p50, &text);
    if (!work->is_timed)
        lines_add_fact(lines, "Times", "%s",
                       "unknown without activity ids; `clrlens collect` records them");
    else if (isfinite(now->p99) && isfinite(before->p99))
        lines_add_fact(lines, "Also", "the %s%s, the 99th percentile from %s to %s",
                       by_median ? "mean" : "median", text_str(&text),
                       show_duration(before->p99).text, show_duration(now->p99).text);
    text_free(&text);
    lines_add_fact(
        lines, "Load", "%s at %s a second, and %s at %s before",
        show_counted(now->count, work->unit == PER_REQUEST ? "request" : "occurrence").text,
        show_ratio(now->count / now->seconds).text, show_count(before->count).text,
        show_ratio(before->count / before->seconds).text);
    if (work->mix_shift > explanation->rules.allowance)
        lines_extend(lines, TONE_PLAIN, "; means are for today's mix of routes");
}

static void describe_rates(Lines *lines, const Explanation *explanation)
{
    if (explanation->table.work.unit == PER_SAMPLE)
        lines_add_fact(lines, "Based on", "%s",
                       "shares of the samples, in which one method's gain is the others' loss");
    else
        lines_add_fact(lines, "Rates", "its threads ran %s a second, and %s before",
                       show_duration(explanation->running[SIDE_SUBJECT]).text,
                       show_duration(explanation->running[SIDE_BASE]).text);
}

/* The largest parts of the change that no row has. */
static void describe_rest(Lines *lines, const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const double *wholes = explanation->rules.wholes;
    double least = fabs(wholes[SIDE_SUBJECT] - wholes[SIDE_BASE]) / 10;
    lines_add_fact(lines, "Rest", "%s%s is in no row",
                   explain_show_change(work, explanation->remainder).text,
                   explain_unit_words(work));
    if (explanation->queues && explanation->remainder > least) {
        lines_extend(lines, TONE_PLAIN, ": requests queue for a thread or a CPU behind the rows");
        return;
    }
    const char *separator = ": ";
    for (Spent spent = 0; spent < COUNTED_BYTES; spent++) {
        if (fabs(explanation->rest[spent]) <= least)
            continue;
        lines_extend(lines, TONE_PLAIN, "%s%s %s", separator, explain_kind_words(spent),
                     explain_show_change(work, explanation->rest[spent]).text);
        separator = ", ";
    }
}

static void describe_noise(Lines *lines, const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const SideWork *sides = work->sides;
    if (work->is_replicated)
        lines_add_fact(lines, "Noise", "measured between %zu traces, and %zu before",
                       sides[SIDE_SUBJECT].runs, sides[SIDE_BASE].runs);
    else if (!work->timing)
        lines_add_fact(lines, "Noise", "%s; without replicates, a change must pass %.0f%%",
                       sides[SIDE_BASE].slot_count > 1 ? "measured within the traces"
                                                       : "from sample counts",
                       100 * (explanation->rules.allowance - 1));
}

static void describe_only_comparison(Page *page, const Comparison *comparison)
{
    const Explanation *explanation = &comparison->explanation;
    const Work *work = &explanation->table.work;
    Lines *lines = &page->headline;
    if (work->unit == PER_REQUEST || work->unit == PER_INTERVAL)
        describe_units(lines, comparison);
    else if (!work_has_unit(work))
        describe_rates(lines, explanation);
    page->lead_lines = MIN(lines->lines.count, 2U);
    if (work_has_unit(work) &&
        (comparison_has_changed(comparison) || explanation->direction != DIRECTION_SAME))
        describe_rest(lines, explanation);
    if (explanation->threads >= 1.5)
        lines_add_fact(lines, "Threads", "%.1f worked at once, so their times are divided by that",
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
