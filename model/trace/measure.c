#include "model/trace/measure.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *key, *title, *json_name;
    Unit unit;
    const char *label_title;
} kinds[MEASURE_KIND_COUNT] = {
    [MEASURE_UNSTATED] = {"samples", .unit = UNIT_SAMPLE},
    [MEASURE_CPU] = {"cpu", "CPU time", "cpu_time", UNIT_SAMPLE},
    [MEASURE_THREAD_TIME] = {"thread_time", "thread time", "thread_time", UNIT_SAMPLE},
    [MEASURE_BLOCKED] = {"blocked", "blocked time", "blocked_time", UNIT_MS},
    [MEASURE_COUNTER] = {.unit = UNIT_EVENT},
    [MEASURE_ALLOC] = {"alloc", "allocations", "alloc", UNIT_BYTE, "Type"},
    [MEASURE_LOCK] = {"lock", "lock contention", "lock", UNIT_MS, "Lock"},
    [MEASURE_WAIT] = {"wait", "blocking waits", "wait", UNIT_MS, "Kind of wait"},
    [MEASURE_THROW] = {"throw", "exceptions", "throw", UNIT_EXCEPTION, "Exception"},
    [MEASURE_JIT] = {"jit", "JIT compilation", "jit", UNIT_MS, "Compiled method"},
};

const char *unit_name(Unit unit)
{
    static const char *const names[] = {
        [UNIT_SAMPLE] = "sample",       [UNIT_MS] = "ms",         [UNIT_CYCLE] = "cycle",
        [UNIT_EVENT] = "event",         [UNIT_PERCENT] = "%",     [UNIT_BYTE] = "byte",
        [UNIT_EXCEPTION] = "exception", [UNIT_UNKNOWN] = "weight"};
    return names[unit];
}

const char *unit_describe(Unit unit, double amount, Arena *arena)
{
    if (unit == UNIT_UNKNOWN)
        return arena_printf(arena, "a weight of %s (unknown unit)", show_count(amount).text);
    if (unit == UNIT_MS || unit == UNIT_PERCENT)
        return arena_printf(arena, "%s %s", show_count(amount).text, unit_name(unit));
    return arena_strdup(arena, show_counted(amount, unit_name(unit)).text);
}

Unit measure_kind_unit(MeasureKind kind)
{
    return kinds[kind].unit;
}

const char *measure_key(const Measure *measure)
{
    return measure->event ? measure->event : kinds[measure->kind].key;
}

const char *measure_title(const Measure *measure)
{
    /* A conversion weighs a sample by the time until the next, so it is not like its own trace. */
    if (measure->kind == MEASURE_THREAD_TIME && measure->aggregated)
        return "converted thread time";
    return measure->event ? measure->event : kinds[measure->kind].title;
}

const char *measure_json_name(const Measure *measure)
{
    return measure->kind == MEASURE_COUNTER ? measure->event : kinds[measure->kind].json_name;
}

const char *measure_label_title(const Measure *measure)
{
    return kinds[measure->kind].label_title;
}

Shown measure_show(const Measure *measure, double amount)
{
    return measure->unit == UNIT_BYTE     ? show_bytes(amount)
           : measure_is_of_spans(measure) ? show_duration(amount * NS_PER_MS)
                                          : show_count(amount);
}

bool measures_are_alike(const Measure *a, const Measure *b)
{
    const char *left = measure_title(a);
    const char *right = measure_title(b);
    return !left || !right || strcmp(left, right) == 0;
}

bool measure_settle_periods(Measure *measure, Unit unit)
{
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        if (sample.weight != samples_weight(&measure->samples, 0)) {
            measure->unit = unit;
            return true;
        }
    }
    samples_forget_weights(&measure->samples);
    return false;
}

double measure_total(const Measure *measure)
{
    if (!measure->samples.weight)
        return (double)measure->samples.count;
    double total = 0;
    FOR_EACH_SAMPLE (sample, &measure->samples)
        total += sample.weight;
    return total;
}

double measure_sample_count(const Measure *measure)
{
    if (measure->unit == UNIT_SAMPLE)
        return measure_total(measure) - measure->skipped_intervals;
    return measure->aggregated ? NAN : (double)measure->samples.count;
}
