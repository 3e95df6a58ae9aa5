/* How the Bench view spells and draws its figures. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "views/bench/state.h"

enum { WIDEST_HISTOGRAM = 64 };

const DoubtWords bench_doubt_words[] = {
    {DOUBT_SHARED, "shared", "same run", "bench.both-sides",
     "the same run is in the baseline and in the new results, so it is compared with itself"},
    {DOUBT_SPELLING, "name", "spelling", "bench.spelling",
     "the baseline spells the name differently, so the two were not compared"},
    {DOUBT_PARTIAL, "partial", "partial", "bench.partial",
     "a report lacks some of its launches or iterations; check the BenchmarkDotNet log for a "
     "crash"},
    {DOUBT_TAIL, "tail", "tail only", "bench.tail",
     "the slow iterations changed and the fast ones did not; look for pauses or contention"},
    {DOUBT_DEBUG, "debug", "debug", NULL,
     "measured in a debug build or under a debugger; use -c Release"},
    {DOUBT_MACHINE, "machine", "machine", "bench.machine",
     "measured on different machines or systems; run both builds on one machine"},
    {DOUBT_RUNTIME, "runtime", "runtime", "bench.runtime",
     "measured on different runtimes, so the runtime may be what changed"},
    {DOUBT_JOB, "job", "other job", "bench.job", "the baseline ran with other job settings"},
    {DOUBT_STEP, "step", "mixed runs", "bench.step",
     "the time changed between reports that are combined as runs of one build; see --history"},
    {DOUBT_DRIFT, "drift", "drift", "bench.drift",
     "the time kept changing during a launch, and reached no steady state; raise --warmupCount"},
    {DOUBT_MODES, "modes", "multimodal", "bench.modes",
     "the times are multimodal (in clusters), so the median may mislead"},
    {DOUBT_FEW, "few", "few values", "bench.few-samples",
     "fewer than 5 iterations in a launch; raise --iterationCount"},
    {DOUBT_JOINED, "joined", "joined", "bench.joined-launches",
     "the report does not say which launch an iteration is from, so all count as one launch; use "
     "--exporters json"},
    {DOUBT_MEAN, "mean", "mean only", "bench.mean-only",
     "a report gives only the mean, which a few slow iterations move; use --exporters json"},
    {0},
};

double bench_ratio_of_times(const BenchPair *pair)
{
    if (!pair->subject || !pair->base || !(pair->base->median > 0))
        return NAN;
    return pair->subject->median / pair->base->median;
}

const char *bench_job_label(const BenchState *state, const BenchJob *job)
{
    return !*job->name && *job->runtime && !state->jobs_share_runtime ? job->runtime : job->id;
}

/* For little room: without the class, and with the values of the parameters but not their names. */
static void add_brief_name(const BenchCase *result, Text *out)
{
    text_add(out, *result->method ? result->method : result->short_name);
    Slice rest = slice_of(*result->method ? result->parameters : "");
    for (const char *mark = "("; rest.len; mark = ", ") {
        Slice parameter = slice_until(rest, slice_find(rest, "&"));
        size_t equals = slice_find(parameter, "=");
        text_add(out, mark);
        text_add_slice(out, slice_from(parameter, equals < parameter.len ? equals + 1 : 0));
        rest = slice_from(rest, parameter.len + 1);
        text_add(out, rest.len ? "" : ")");
    }
}

Cell bench_name_cell(const BenchCase *result, Text *scratch)
{
    Slice type = slice_of(result->short_name);
    type = slice_until(type, slice_find(type, ".") + 1);
    text_add_slice(scratch, type);
    add_brief_name(result, scratch);
    return (Cell){.type = CELL_TEXT,
                  .text = result->name,
                  .shown = result->short_name,
                  .brief = text_str(scratch) + (scratch->len > BRIEF_NAME_BYTES ? type.len : 0)};
}

const char *bench_identity(const BenchState *state, const BenchSeries *series, Text *scratch)
{
    if (!state->several_jobs)
        return series->first->name;
    text_printf(scratch, "%s [%s]", series->first->name, series->first->job->id);
    return text_str(scratch);
}

Tone bench_change_tone(BenchChange change)
{
    static const Tone tones[] = {
        [BENCH_SLOWER] = TONE_BAD,  [BENCH_FAILED] = TONE_BAD,   [BENCH_REMOVED] = TONE_DOUBT,
        [BENCH_FASTER] = TONE_GOOD, [BENCH_UNSURE] = TONE_DOUBT, [BENCH_ADDED] = TONE_ACCENT,
        [BENCH_SAME] = TONE_PLAIN,
    };
    return tones[change];
}

Cell bench_ratio_cell(double ratio, Text *scratch)
{
    return cell_shown_as(cell_of(CELL_NUMBER, ratio), scratch, "%s", show_ratio(ratio).text);
}

Shown bench_show_time(double ns)
{
    return isnan(ns) ? (Shown){"-"} : show_duration(ns);
}

Shown bench_show_date(int64_t date)
{
    Shown shown = {"-"};
    time_t seconds = (time_t)date;
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M", &parts);
    return shown;
}

static size_t step_of(double value, Bounds scale, size_t steps)
{
    double place = scale.high > scale.low ? (value - scale.low) / (scale.high - scale.low) : 0;
    return (size_t)fmin(fmax(place, 0) * (double)steps, (double)steps - 1);
}

void bench_add_histogram(Text *out, Sorted values, Bounds scale, size_t width)
{
    double bins[WIDEST_HISTOGRAM] = {0};
    width = MIN(width, (size_t)WIDEST_HISTOGRAM);
    for (size_t i = 0; i < values.count; i++)
        bins[step_of(values.values[i], scale, width)]++;
    lines_add_sparkline_to(out, bins, width);
}

void bench_add_levels(Text *out, const double *values, size_t count, Bounds scale, size_t width)
{
    width = MIN(width, count);
    for (size_t cell = 0; cell < width; cell++) {
        double highest = NAN;
        for (size_t i = cell * count / width; i < (cell + 1) * count / width; i++)
            highest = fmax(highest, values[i]);
        text_add(out, lines_level_glyph(
                          isnan(highest) ? 0 : 1 + step_of(highest, scale, HIGHEST_LEVEL)));
    }
}
