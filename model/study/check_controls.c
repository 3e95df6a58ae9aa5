/* The controls that show that the profiler and the counters see what is known to be there. */
#include <math.h>

#include "model/core/number.h"
#include "model/hardware/metrics.h"
#include "model/study/check.h"

enum { FEWEST_LEVELS = 3, MANY_COUNTER_SAMPLES = 10 };

typedef struct {
    ARRAY(double) levels, shares; /* a point for each trace */
    Text means;
    double last_mean;
    bool rises;
} DutyCurve;

static void add_points(const Evidence *evidence, const Estimate *estimate, double level,
                       DutyCurve *curve, Check *check)
{
    IdList centers = estimate_match(estimate, evidence->cell->duty_center);
    ShareEstimate share = estimate_share(estimate, centers.items, centers.count);
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        ARRAY_PUSH(curve->levels, level);
        ARRAY_PUSH(curve->shares,
                   estimate_replicate_weights(replicate, centers.items, centers.count).self /
                       replicate->whole);
    }
    curve->rises &= share.mean > curve->last_mean;
    curve->last_mean = share.mean;
    text_separate(&curve->means, ", ");
    text_add(&curve->means, show_share(share.mean).text);
    check_note(check, evidence->arena, "Work level %g: %s has %s of the samples in %s", level,
               evidence->cell->duty_center, show_share(share.mean).text,
               show_counted((double)share.replicates, "trace").text);
    ARRAY_FREE(centers);
}

/* Settles the check if the level cannot be used. */
static bool add_level(const Evidence *evidence, const StudyLevel *level, DutyCurve *curve,
                      Check *check, Error *error)
{
    InputSpan inputs = study_loaded(evidence->workspace, level->inputs, evidence->arena);
    Estimate estimate = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < inputs.count; i++)
        ok = !inputs.items[i]->trace || estimate_add(&estimate, inputs.items[i],
                                                     inputs.items[i]->scope, &(Charging){0}, error);
    const Replicate *faulty = estimate_first_fault(&estimate);
    if (faulty)
        check_settle(check, evidence->arena, STATUS_INCONCLUSIVE, "%s: %s", faulty->input->name,
                     faulty->fault);
    else if (!estimate.replicates.count)
        check_settle(check, evidence->arena, STATUS_INCONCLUSIVE,
                     "level %g has no trace; record one", level->amount);
    else
        add_points(evidence, &estimate, level->amount, curve, check);
    estimate_free(&estimate);
    return ok;
}

bool check_duty(const Evidence *evidence, Check *check, Error *error)
{
    StudyLevels levels = evidence->cell->duty;
    Arena *arena = evidence->arena;
    DutyCurve curve = {.last_mean = -1, .rises = true};
    bool ok = true;
    if (levels.count < FEWEST_LEVELS)
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "missing; give \"duty\" the traces of %d levels or more", FEWEST_LEVELS);
    for (size_t i = 0; ok && !check->status && i < levels.count; i++)
        ok = add_level(evidence, &levels.items[i], &curve, check, error);
    if (ok && !check->status) {
        Bounds slope = t_slope_bounds(curve.levels.items, curve.shares.items, curve.levels.count);
        check->value = (slope.low + slope.high) / 2;
        check->low = slope.low;
        check->high = slope.high;
        check_note(check, arena, "Each unit of level adds %.3g to %.3g percentage points",
                   100 * slope.low, 100 * slope.high);
        if (curve.rises && slope.low > 0)
            check_settle(check, arena, STATUS_PASS, "more work gets more samples: %s",
                         text_str(&curve.means));
        else
            check_settle(check, arena, STATUS_INCONCLUSIVE,
                         "the share of the test function %s %s: %s; %s",
                         evidence->cell->duty_center,
                         curve.rises ? "may rise by chance" : "does not rise with its work",
                         text_str(&curve.means),
                         curve.rises ? "record more traces" : "check the profiler and its symbols");
    }
    ARRAY_FREE(curve.levels);
    ARRAY_FREE(curve.shares);
    text_free(&curve.means);
    return ok;
}

typedef struct {
    Bounds rates; /* the least and the most */
    const Input *lacking;
    const char *absent;      /* the counter that it lacks */
    const Input *incomplete; /* its counts are too low by an unknown amount */
    double fewest_samples;   /* of the counter in one trace; NaN when it was counted */
} CounterSide;

static bool measure_side(const Evidence *evidence, const CounterControl *control, InputRefs refs,
                         CounterSide *side, Check *check, Error *error)
{
    InputSpan inputs = study_loaded(evidence->workspace, refs, evidence->arena);
    *side = (CounterSide){.rates = {NAN, NAN}, .fewest_samples = NAN};
    for (size_t i = 0; i < inputs.count; i++) {
        const Input *input = inputs.items[i];
        Scope scope;
        if (!input->trace)
            continue;
        if (!scope_resolve(&scope, input->trace, input->scope, error))
            return error_at(error, input->name);
        CounterSum sum = counter_total(input->trace, &scope, control->counter);
        double count = sum.events;
        double base = control->per ? counter_total(input->trace, &scope, control->per).events : 1;
        if (quality_has_gaps(&input->quality) || scope.broken)
            side->incomplete = input;
        scope_free(&scope);
        if (isnan(count) || !(base > 0)) {
            side->lacking = input;
            side->absent = isnan(count) ? control->counter : control->per;
            continue;
        }
        side->fewest_samples = fmin(side->fewest_samples, sum.samples);
        side->rates =
            (Bounds){fmin(side->rates.low, count / base), fmax(side->rates.high, count / base)};
        check_note(check, evidence->arena, "%s: %.4g %s%s%s", input->name, count / base,
                   control->counter, control->per ? " per " : "", control->per ? control->per : "");
    }
    return true;
}

static void settle_unmeasured(const Evidence *evidence, const CounterControl *control,
                              const char *why, Check *check)
{
    if (control->waiver)
        check_settle(check, evidence->arena, STATUS_NONE, "waived: %s", control->waiver);
    else
        check_settle(check, evidence->arena, STATUS_INCONCLUSIVE,
                     "%s; record it, or waive it with \"optional\": \"REASON\"", why);
}

/* Events since a counter's last sample are not seen, so the low side may have had one more. */
static bool rests_on_one_sample(double ratio, const CounterSide *low, const CounterSide *high,
                                const CounterControl *control)
{
    double least = isinf(ratio) ? high->fewest_samples
                                : ratio * low->fewest_samples / (low->fewest_samples + 1);
    return high->fewest_samples < MANY_COUNTER_SAMPLES && least < control->min_ratio;
}

bool check_counter(const Evidence *evidence, const CounterControl *control, Check *check,
                   Error *error)
{
    Arena *arena = evidence->arena;
    CounterSide low;
    CounterSide high;
    if (!measure_side(evidence, control, control->low, &low, check, error) ||
        !measure_side(evidence, control, control->high, &high, check, error))
        return false;
    const CounterSide *lacks = low.lacking ? &low : &high;
    if (lacks->lacking || isnan(low.rates.low) || isnan(high.rates.low)) {
        settle_unmeasured(evidence, control,
                          lacks->lacking ? arena_printf(arena, "%s has no counter %s",
                                                        lacks->lacking->name, lacks->absent)
                                         : "missing",
                          check);
        return true;
    }
    /* The worst pair of runs, so that nothing is assumed of their spread. */
    double ratio = high.rates.low > 0 ? high.rates.low / low.rates.high : 0;
    check->value = ratio;
    if (low.incomplete || high.incomplete)
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "%s is cut short, lost events or has unpaired marks; record it again",
                     (low.incomplete ? low.incomplete : high.incomplete)->name);
    else if (ratio >= control->min_ratio && rests_on_one_sample(ratio, &low, &high, control))
        check_settle(check, arena, STATUS_INCONCLUSIVE, "%s rises on only %s; sample it more often",
                     control->counter, show_counted(high.fewest_samples, "sample").text);
    else if (isinf(ratio))
        check_settle(check, arena, STATUS_PASS, "%s rises from 0", control->counter);
    else
        check_settle(check, arena, ratio >= control->min_ratio ? STATUS_PASS : STATUS_INCONCLUSIVE,
                     "%s is %.1f times as high in the \"high\" runs; %g required%s",
                     control->counter, ratio, control->min_ratio,
                     ratio >= control->min_ratio ? "" : "; check what the counter counts");
    return true;
}
