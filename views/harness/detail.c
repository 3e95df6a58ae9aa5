#include <math.h>

#include "model/core/number.h"
#include "views/bench/view.h"
#include "views/harness/state.h"
#include "views/page/shell_word.h"

enum { RESULTS_SHOWN = 4, RESULT_WIDTH = 200 };

static void add_words(Lines *out, const char *label, Strings words)
{
    Text text = {0};
    for (size_t i = 0; i < words.count; i++)
        shell_word_add(&text, words.items[i]);
    if (text.len)
        lines_add_fact(out, label, "%s", text_str(&text));
    text_free(&text);
}

static void describe_times(const HarnessState *state, RowId row, Lines *out)
{
    const ModeFigures *figures = &state->modes[row];
    const BenchJudgement *found = &state->against_baseline[row];
    if (!figures->timed.count)
        return;
    lines_add_fact(out, "Time", "%s an operation, or %s a second, from %zu of %zu launches",
                   show_duration(figures->time).text, show_count(round(1e9 / figures->time)).text,
                   figures->timed.count, state->results->plan.launches);
    if (!isnan(found->ratio) && isnan(found->low))
        lines_add_fact(out, "Ratio",
                       "%s of the time of %s; too few launches for a confidence interval",
                       show_ratio(found->ratio).text, state->results->plan.baseline->name);
    else if (!isnan(found->ratio))
        lines_add_fact(out, "Ratio", "%s of the time of %s (confidence interval %s to %s): %s",
                       show_ratio(found->ratio).text, state->results->plan.baseline->name,
                       show_ratio(found->low).text, show_ratio(found->high).text,
                       bench_change_name(found->change));
    lines_add_fact(out, "Launches", "%s", "");
    for (size_t i = 0; i < figures->timed.count; i++)
        lines_extend(out, TONE_PLAIN, "%s%s", i ? ", " : "",
                     show_duration(figures->timed.items[i].quartile).text);
}

static void describe_failure(const HarnessLaunch *launch, Lines *out)
{
    lines_add_fact(out, "Failure", "a %s %s", launch_noun(launch), launch->problem);
    for (Slice rest = slice_of(launch->output ? launch->output : ""); rest.len;) {
        Slice line = slice_until(rest, slice_find(rest, "\n"));
        lines_add_fact(out, "", "%.*s", (int)line.len, line.data);
        rest = slice_from(rest, line.len + 1);
    }
}

static void describe_results(const HarnessResults *results, const ModeFigures *figures, Lines *out)
{
    Strings printed = {0};
    for (size_t i = 0; i < results->launches.count && !printed.count; i++)
        if (results->launches.items[i].mode == figures->mode)
            printed = results->launches.items[i].report.results;
    for (size_t i = 0; i < MIN(printed.count, RESULTS_SHOWN); i++)
        lines_add_fact(out, i ? "" : "Results", "%.*s", RESULT_WIDTH, printed.items[i]);
    if (printed.count > RESULTS_SHOWN)
        lines_add_fact(out, "", "and %zu more", printed.count - RESULTS_SHOWN);
}

void harness_detail(const Page *page, RowId row, Lines *out)
{
    const HarnessState *state = harness_state(page);
    const ModeFigures *figures = &state->modes[row];
    const HarnessMode *mode = figures->mode;
    lines_add(out, TONE_STRONG, "%s", mode->name);
    lines_add_fact(out, "State", "%s", "");
    lines_extend(out, harness_effect_tone(figures->effect), "%s",
                 effect_name(figures->effect.kind));
    lines_extend(out, TONE_PLAIN, ": %s", figures->effect.reason);
    if (figures->failure)
        describe_failure(figures->failure, out);
    describe_times(state, row, out);
    lines_start_extras(out);
    if (figures->effect.kind != EFFECT_UNAVAILABLE)
        describe_results(state->results, figures, out);
    if (figures->trace)
        lines_add_fact(out, "Trace", "%s", figures->trace->name);
    if (mode->page)
        lines_add_fact(out, "Page", "%s", mode->page);
    add_words(out, mode->page ? "Browser" : "Command", mode->command);
    add_words(out, "Env", mode->environment);
    add_words(out, "Build", mode->build);
    if (mode->profile)
        lines_add_fact(out, "Profile", "%s", mode->profile);
}
