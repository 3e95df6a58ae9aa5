#include "model/bench/gates.h"

#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "model/core/side.h"

const BenchPair *bench_largest_change(const BenchComparison *comparison, BenchChange change)
{
    const BenchPair *largest = NULL;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        if (pair->time.change == change &&
            (!largest || fabs(log(pair->time.ratio)) > fabs(log(largest->time.ratio))))
            largest = pair;
    }
    return largest;
}

static double growth_of(const BenchPair *pair)
{
    return pair->subject->allocated - pair->base->allocated;
}

const BenchPair *bench_largest_growth(const BenchComparison *comparison)
{
    const BenchPair *largest = NULL;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        if (pair->allocation == ALLOCATION_MORE &&
            (!largest || growth_of(pair) > growth_of(largest)))
            largest = pair;
    }
    return largest;
}

void bench_describe_ratio(const BenchPair *pair, Text *out)
{
    if (isnan(pair->time.ratio))
        text_printf(out, "%s, against the baseline's %s", show_duration(pair->time.subject_ns).text,
                    show_duration(pair->time.base_ns).text);
    else
        text_printf(out, "ratio %s (interval %s to %s)", show_ratio(pair->time.ratio).text,
                    show_ratio(pair->time.low).text, show_ratio(pair->time.high).text);
    if (pair->time.figure != OF_QUARTILE)
        text_printf(out, ", comparing %ss", bench_figure_name(pair->time.figure));
}

void bench_describe_speed(double ratio, double low, double high, Text *out)
{
    if (ratio < 1 && low > 0)
        text_printf(out, "%s times faster (%s to %s)", show_ratio(1 / ratio).text,
                    show_ratio(1 / high).text, show_ratio(1 / low).text);
    else
        text_printf(out, "%s times %s (%s to %s)", show_ratio(ratio).text,
                    ratio < 1 ? "as slow" : "slower", show_ratio(low).text, show_ratio(high).text);
}

void bench_describe_change(const BenchPair *pair, Text *out)
{
    text_add(out, isnan(pair->time.ratio) ? "takes " : "is ");
    if (isnan(pair->time.ratio)) {
        bench_describe_ratio(pair, out);
        return;
    }
    bench_describe_speed(pair->time.ratio, pair->time.low, pair->time.high, out);
    if (pair->time.figure != OF_QUARTILE)
        text_printf(out, ", comparing %ss", bench_figure_name(pair->time.figure));
}

void bench_describe_need(size_t launches, const char *what, Text *out)
{
    if (launches < MOST_LAUNCHES_ADVISED)
        text_printf(out, "about %zu launches of each would decide %s", launches, what);
    else
        text_printf(out, "it would take %zu or more launches of each to decide %s", launches, what);
}

static void advise_launches(const BenchComparison *comparison, Text *out)
{
    double *needs = xmalloc(comparison->pairs.count, sizeof *needs);
    size_t count = 0;
    for (size_t i = 0; i < comparison->pairs.count; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        if (pair->time.change != BENCH_UNSURE)
            continue;
        if (pair->latest_is_slower) {
            text_printf(
                out,
                "; %s is slower in the latest reports, and older ones hide it: see --history, and "
                "compare only the reports of one build with those of another",
                pair->subject->first->short_name);
            free(needs);
            return;
        }
        needs[count++] = (double)pair->time.launches_needed;
    }
    stats_sort(needs, count);
    size_t most = count - 1 - (count - 1) / 3;
    text_add(out, "; ");
    bench_describe_need((size_t)needs[most],
                        count == 1                        ? "it"
                        : needs[most] == needs[count - 1] ? "them"
                                                          : "most",
                        out);
    text_add(out, " (--launchCount)");
    free(needs);
}

/* Appends "2 unsure, 1 failed" for the open cases that are accepted, or for those that are not. */
static size_t list_open(const BenchComparison *comparison, BenchAccepted accepted, bool wanted,
                        const char *lead, Text *out)
{
    const struct {
        BenchChange change;
        bool accepted;
    } kinds[] = {{BENCH_FAILED, accepted.failed},
                 {BENCH_REMOVED, accepted.removed},
                 {BENCH_UNSURE, accepted.unsure}};
    size_t listed = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t count = comparison->changes[kinds[i].change];
        if (count && kinds[i].accepted == wanted)
            text_printf(out, "%s%s %s", listed++ ? ", " : lead, show_count((double)count).text,
                        bench_change_phrase(kinds[i].change));
    }
    return listed;
}

static void add_spelling(const BenchCase *result, const BenchCase *other, Text *out)
{
    text_printf(out, "'%s'", result->name);
    if (*result->job->name && strcmp(result->job->key, other->job->key) != 0)
        text_printf(out, " under '%s'", result->job->name);
}

/* Appends why the two sides cannot show that nothing regressed, if they cannot. */
static bool say_unfit(const BenchComparison *comparison, const Input *empty, Text *out)
{
    if (empty)
        text_printf(out, "%s has no benchmarks, so some may be missing; run it again, or remove it",
                    empty->name);
    for (size_t i = 0; !out->len && i < comparison->pairs.count; i++) {
        const BenchPair *pair = &comparison->pairs.items[i];
        if (pair->shared) {
            text_printf(out,
                        "the baseline holds the same measurements as %s, so they are compared with "
                        "themselves; keep the new runs out of --base",
                        pair->shared->name);
        } else if (pair->namesake) {
            add_spelling(pair->subject->first, pair->namesake->first, out);
            text_add(out, " was not compared with the baseline's ");
            add_spelling(pair->namesake->first, pair->subject->first, out);
            text_add(out, "; spell them alike, or rename one");
        } else if (pair->debug_base) {
            text_printf(out,
                        "the baseline measured %s in a debug build or under a debugger, which "
                        "would hide a regression; run it again with -c Release",
                        pair->subject->first->short_name);
        }
    }
    return out->len > 0;
}

static bool has_other_hardware(const BenchComparison *comparison)
{
    for (size_t i = 0; i < comparison->pairs.count; i++)
        if (comparison->pairs.items[i].other_hardware)
            return true;
    return false;
}

static Status say_no_slowdown(const BenchComparison *comparison, BenchAccepted accepted, Text *out)
{
    const size_t *counts = comparison->changes;
    Shown judged = show_counted((double)comparison->judged, "benchmark");
    double percent = comparison->rules.threshold * 100;
    Text open = {0};
    bool passes = !list_open(comparison, accepted, false, "", &open);
    if (passes)
        text_printf(out, "no slowdown of over %g%% found in %s", percent, judged.text);
    else
        text_printf(out, "cannot rule out a slowdown of over %g%%: %s (%s compared)", percent,
                    text_str(&open), judged.text);
    text_free(&open);
    if (counts[BENCH_UNSURE] && !accepted.unsure)
        advise_launches(comparison, out);
    list_open(comparison, accepted, true, "; accepted ", out);
    if (passes)
        return STATUS_PASS;
    text_printf(out, "; to pass anyway, give%s%s%s",
                counts[BENCH_FAILED] && !accepted.failed ? " --accept failed" : "",
                counts[BENCH_REMOVED] && !accepted.removed ? " --accept removed" : "",
                counts[BENCH_UNSURE] && !accepted.unsure ? " --accept unsure" : "");
    return STATUS_INCONCLUSIVE;
}

Verdict bench_gate_time(const BenchComparison *comparison, const Input *empty,
                        BenchAccepted accepted, Arena *arena)
{
    Text reason = {0};
    Status status = STATUS_INCONCLUSIVE;
    Shown judged = show_counted((double)comparison->judged, "benchmark");
    double percent = comparison->rules.threshold * 100;
    const BenchPair *worst = bench_largest_change(comparison, BENCH_SLOWER);
    if (worst) {
        status = STATUS_FAIL;
        text_printf(&reason, "%s of %s slower by over %g%%: %s ",
                    show_count((double)comparison->changes[BENCH_SLOWER]).text, judged.text,
                    percent, worst->subject->first->short_name);
        bench_describe_change(worst, &reason);
    } else if (say_unfit(comparison, empty, &reason)) {
        return verdict_conclude("bench.time", status, &reason, arena);
    } else if (has_other_hardware(comparison) && !accepted.machine) {
        text_add(&reason,
                 "the two builds ran on different processors or numbers of cores, which could hide "
                 "a slowdown; run both on one machine, or give --accept machine");
        return verdict_conclude("bench.time", status, &reason, arena);
    } else if (!comparison->judged) {
        text_add(&reason, "no benchmark has times in both the baseline and the new results");
        list_open(comparison, (BenchAccepted){0}, false, ": ", &reason);
        text_add(&reason, "; give reports of the same benchmarks, and check --filter and --job");
    } else {
        status = say_no_slowdown(comparison, accepted, &reason);
    }
    if (comparison->assumed_noise)
        text_add(&reason, "; with so few launches, the noise between them is assumed");
    if (comparison->doubts & DOUBT_DEBUG)
        text_add(&reason, "; a debug build was measured");
    if (comparison->doubts & DOUBT_MACHINE)
        text_add(&reason, "; the machines differ");
    return verdict_conclude("bench.time", status, &reason, arena);
}

Verdict bench_gate_allocations(const BenchComparison *comparison, const Input *empty,
                               BenchAccepted accepted, Arena *arena)
{
    const size_t *counts = comparison->allocations;
    size_t measured = comparison->pairs.count - counts[ALLOCATION_UNMEASURED];
    Shown cases = show_counted((double)measured, "benchmark");
    double percent = comparison->rules.allocation_threshold * 100;
    const BenchPair *worst = bench_largest_growth(comparison);
    Text reason = {0};
    Status status = STATUS_INCONCLUSIVE;
    if (worst) {
        status = STATUS_FAIL;
        text_printf(&reason,
                    "%s of %s grew by over %g%%: %s allocates %s per operation, up from %s",
                    show_count((double)counts[ALLOCATION_MORE]).text, cases.text, percent,
                    worst->subject->first->short_name, show_bytes(worst->subject->allocated).text,
                    show_bytes(worst->base->allocated).text);
    } else if (!measured) {
        text_add(&reason,
                 "no benchmark has allocation figures for both builds; run both with --memory");
    } else if (!say_unfit(comparison, empty, &reason)) {
        text_printf(&reason, "no growth of over %g%% found in %s", percent, cases.text);
        status = counts[ALLOCATION_UNSURE] && !accepted.unsure ? STATUS_INCONCLUSIVE : STATUS_PASS;
        if (counts[ALLOCATION_UNSURE])
            text_printf(
                &reason,
                "%s %s unsure, where the reports disagree or the new build ran without --memory",
                accepted.unsure ? "; accepted" : ", but",
                show_count((double)counts[ALLOCATION_UNSURE]).text);
    }
    return verdict_conclude("bench.allocations", status, &reason, arena);
}

Verdict bench_gate_lacking(int side)
{
    return (Verdict){"bench.time", STATUS_INCONCLUSIVE,
                     side == SIDE_BASE
                         ? "there is no baseline to compare with; give --base or --base-job"
                         : "only the baseline has benchmark results; give the new ones too"};
}
