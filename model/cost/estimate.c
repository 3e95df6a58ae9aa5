#include "model/cost/estimate.h"

#include <math.h>

#include "model/core/number.h"
#include "model/core/t_bounds.h"
#include "model/cost/profile.h"
#include "model/runtime/topics.h"
#include "model/trace/trust.h"

/* 30 samples in 1,000 are exactly 3%, whatever rounding makes of their mean. */
#define ROUNDING 1e-12

/* Nothing says which lost events were samples, or when, so all count as samples of the scope. */
static double lost_weight(const Replicate *replicate)
{
    const Quality *quality = &replicate->input->quality;
    double lost = (double)(quality->lost_events + quality->lost_at_start + quality->damaged_events);
    double samples = measure_sample_count(replicate->measure);
    return lost * measure_total(replicate->measure) /
           (samples > 0 ? samples : (double)replicate->measure->samples.count);
}

static void measure(Estimate *estimate, Replicate *replicate, const Scope *scope,
                    const Charging *charging)
{
    const Trace *trace = replicate->input->trace;
    CostProfile profile =
        cost_profile(trace, replicate->measure, scope, (ProfileRules){.raw = charging->raw});
    estimate_charge(estimate, replicate, &profile, charging);
    replicate->window = scope_window(scope);
    double lost = replicate->whole > 0 ? lost_weight(replicate) : 0;
    replicate->whole += lost;
    replicate->unknown += lost;
    replicate->samples = replicate->whole * measure_sample_count(replicate->measure) /
                         measure_total(replicate->measure);
    cost_profile_free(&profile);
}

static const char *fault_of(Estimate *estimate, const Replicate *replicate, const Scope *scope)
{
    Arena *arena = &estimate->arena;
    const Measure *measure = replicate->measure;
    if (measure_is_of_events(measure) && !measure->samples.count)
        return topic_explain_absence(replicate->input->trace, topic_of_measure(measure), arena);
    /* One lost event can be the longest wait. */
    if (measure_is_of_events(measure) && trust_gap_doubt(replicate->input))
        return trust_gap_doubt(replicate->input);
    if (replicate->whole <= 0)
        return "it has no samples in this scope; check the thread and the interval";
    if (scope->broken)
        return arena_printf(arena, "its interval is invalid (%s); record it again",
                            text_str(&scope->doubt));
    const Input *input = replicate->input;
    if (input->quality.unchecked_packing)
        return "its compressed data is cut or damaged, so any sample may be wrong; copy or "
               "compress it again";
    if (input->quality.truncated && replicate->window.to > input->trace->duration + 1)
        return "it is cut short, so an unknown number of samples is missing; record it again, or "
               "end the range before the cut";
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *other = &estimate->replicates.items[i];
        if (!measures_are_alike(replicate->measure, other->measure))
            return arena_printf(arena, "it measures %s, and %s measures %s; record all alike",
                                measure_title(replicate->measure), other->input->name,
                                measure_title(other->measure));
    }
    return trust_self_doubt(input->trace, replicate->measure);
}

static bool is_repeat(const Estimate *estimate, uint64_t fingerprint)
{
    for (size_t i = 0; i < estimate->replicates.count; i++)
        if (estimate->replicates.items[i].fingerprint == fingerprint)
            return true;
    return false;
}

bool estimate_add(Estimate *estimate, const Input *input, const ScopeRequest *request,
                  const Charging *charging, Error *error)
{
    Scope scope;
    ScopeRequest untimed = {request->process, request->thread, NULL, TIME_UNKNOWN, TIME_NEVER};
    if (!scope_resolve(&scope, input->trace, &untimed, error))
        return error_at(error, input->name);
    scope_free(&scope);
    const Measure *measured = trace_find_measure(input->trace, charging->measure, error);
    if (!measured)
        return error_at(error, input->name);
    Replicate replicate = {input, measured, trace_fingerprint(input->trace, measured),
                           .window = {TIME_UNKNOWN, TIME_NEVER}, .blindest_image = NO_ID};
    if (is_repeat(estimate, replicate.fingerprint)) {
        ARRAY_PUSH(estimate->repeats, input);
        return true;
    }
    Error invalid;
    if (scope_resolve(&scope, input->trace, request, &invalid)) {
        measure(estimate, &replicate, &scope, charging);
        replicate.fault = fault_of(estimate, &replicate, &scope);
        scope_free(&scope);
    } else {
        replicate.fault =
            arena_printf(&estimate->arena, "its interval is invalid: %s", invalid.message);
    }
    ARRAY_PUSH(estimate->replicates, replicate);
    return true;
}

void estimate_free(Estimate *estimate)
{
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        free(estimate->replicates.items[i].by_center);
        ARRAY_FREE(estimate->replicates.items[i].places);
        ARRAY_FREE(estimate->replicates.items[i].inlined);
    }
    ARRAY_FREE(estimate->replicates);
    ARRAY_FREE(estimate->repeats);
    ARRAY_FREE(estimate->centers);
    map_free(&estimate->by_name);
    arena_free(&estimate->arena);
}

static double as_share(double bound)
{
    return bound < 0 ? 0 : bound > 1 ? 1 : bound;
}

ShareEstimate estimate_share(const Estimate *estimate, const CenterId *centers, size_t count)
{
    Moments resolved = {0};
    Moments possible = {0};
    Moments unknown = {0};
    double worst = NAN;
    double samples = 0;
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        if (replicate->whole <= 0)
            continue;
        double self = estimate_replicate_weights(replicate, centers, count).self;
        moments_add(&resolved, self / replicate->whole);
        moments_add(&possible, as_share((self + replicate->unknown) / replicate->whole));
        moments_add(&unknown, replicate->unknown / replicate->whole);
        samples += replicate->samples;
        worst = fmax(worst, replicate->unknown / replicate->whole);
    }
    Bounds bounds = t_bounds(resolved);
    return (ShareEstimate){.replicates = resolved.count,
                           .mean = resolved.count ? resolved.mean : NAN,
                           .low = as_share(bounds.low),
                           .high = as_share(t_bounds(possible).high),
                           .resolved_high = as_share(bounds.high),
                           .unresolved = resolved.count ? unknown.mean : NAN,
                           .worst_unresolved = worst,
                           .samples = samples};
}

const Replicate *estimate_first_fault(const Estimate *estimate)
{
    for (size_t i = 0; i < estimate->replicates.count; i++)
        if (estimate->replicates.items[i].fault)
            return &estimate->replicates.items[i];
    return NULL;
}

/* Small counts often agree exactly, which leaves the t bounds no width. So the counts themselves
 * must be unlikely at the minimum share, by the binomial distribution. */
static bool has_too_few_samples(const ShareEstimate *share, double least)
{
    enum { SMALL_COUNT = 30 };
    double all = round(share->samples);
    double own = round(share->mean * all);
    if (!(own < SMALL_COUNT && least * all < SMALL_COUNT) || least <= 0 || least >= 1)
        return false;
    double below = 0;
    double exactly = pow(1 - least, all);
    for (int count = 0; count < (int)own; count++) {
        below += exactly;
        exactly *= (all - count) / (count + 1) * least / (1 - least);
    }
    return (share->mean > least ? 1 - below : below + exactly) > 0.05;
}

Status estimate_share_status(const ShareEstimate *share, const EstimateRules *rules)
{
    if (has_too_few_samples(share, rules->min_share))
        return STATUS_INCONCLUSIVE;
    if (share->high <= rules->min_share + ROUNDING)
        return STATUS_FAIL;
    return share->low > rules->min_share + ROUNDING ? STATUS_PASS : STATUS_INCONCLUSIVE;
}

bool estimate_has_few_unknowns(const ShareEstimate *share, const EstimateRules *rules)
{
    return share->unresolved <= rules->max_unresolved + ROUNDING;
}

void estimate_describe_share(const ShareEstimate *share, Text *out)
{
    text_add(out, share->replicates ? show_share(share->mean).text : "no share");
    if (!isnan(share->low))
        text_printf(out, " (%s to %s)", show_share(share->low).text, show_share(share->high).text);
}

static void explain(const Estimate *estimate, const ShareEstimate *share,
                    const EstimateRules *rules, Status status, Text *out)
{
    Shown least = show_limit(rules->min_share);
    Shown unknown = show_share(share->unresolved);
    text_add(out, "has ");
    estimate_describe_share(share, out);
    const Measure *measured = estimate->replicates.items[0].measure;
    bool is_biased = measured->kind == MEASURE_THREAD_TIME;
    const char *remedy =
        is_biased ? trust_exact_sampler_advice(estimate->replicates.items[0].input->trace)
                  : "add the missing symbols";
    text_printf(out, " of the %s in %s", measured->event ? measured->event : "samples",
                show_counted((double)share->replicates, "trace").text);
    if (status == STATUS_PASS)
        text_printf(out, ": above %s, with %s unresolved", least.text, unknown.text);
    else if (status == STATUS_FAIL)
        text_printf(out, ": not above %s, even with all unknown samples", least.text);
    else if (share->replicates < FEWEST_REPLICATES)
        text_printf(out, "; record at least %d traces, each from a separate build",
                    FEWEST_REPLICATES);
    else if (has_too_few_samples(share, rules->min_share))
        text_printf(out, ", but %s are too few to tell that from %s; record for longer",
                    show_counted(round(share->samples), "sample").text, least.text);
    else if (share->resolved_high <= rules->min_share + ROUNDING)
        text_printf(out, ", but the %s that are unknown could lift it above %s; %s", unknown.text,
                    least.text, remedy);
    else if (!estimate_has_few_unknowns(share, rules))
        text_printf(out, ", but %s are %s, over the limit of %s; %s", unknown.text,
                    is_biased ? "of an unknown method" : "unresolved, ambiguous or lost",
                    show_limit(rules->max_unresolved).text, remedy);
    else
        text_printf(out, ", which may be above or below %s; record more traces", least.text);
}

Status estimate_judge(const Estimate *estimate, const ShareEstimate *share,
                      const EstimateRules *rules, Text *reason)
{
    const Replicate *faulty = estimate_first_fault(estimate);
    if (faulty) {
        if (reason)
            text_printf(reason, "cannot be judged on %s: %s", faulty->input->name, faulty->fault);
        return STATUS_INCONCLUSIVE;
    }
    Status status = estimate_share_status(share, rules);
    if (status == STATUS_PASS &&
        (share->replicates < FEWEST_REPLICATES || !estimate_has_few_unknowns(share, rules)))
        status = STATUS_INCONCLUSIVE;
    if (reason)
        explain(estimate, share, rules, status, reason);
    return status;
}

Verdict estimate_gate_center(const Estimate *estimate, const char *pattern, IdList named,
                             const EstimateRules *rules, Arena *arena)
{
    Text reason = {0};
    Status status = STATUS_INCONCLUSIVE;
    ShareEstimate share = estimate_share(estimate, named.items, named.count);
    if (named.count == 1)
        text_printf(&reason, "%s ", estimate->centers.items[named.items[0]].center.name);
    else
        text_printf(&reason, "'%s' ", pattern);
    if (named.count > 1)
        text_printf(&reason, "(%zu matches) ", named.count);
    if (named.count || estimate_first_fault(estimate))
        status = estimate_judge(estimate, &share, rules, &reason);
    else
        text_add(&reason, "matches nothing that was sampled; it may have been inlined, so try its "
                          "caller, or list what was sampled with --replicates");
    return verdict_conclude("cost.center", status, &reason, arena);
}
