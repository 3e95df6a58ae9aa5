#include "model/explain/gate.h"

#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "model/trace/trust.h"

static const char *doubt_inputs(const CauseEvidence *evidence, Arena *arena)
{
    for (size_t i = 0; i < evidence->inputs.count; i++) {
        const Input *input = evidence->inputs.items[i];
        if (quality_has_gaps(&input->quality))
            return arena_printf(
                arena,
                "%s is cut short or lost events, so the top method may be wrong; record it again",
                input->name);
    }
    for (size_t i = 0; i < evidence->comparisons->count && !evidence->is_filtered; i++) {
        const Comparison *comparison = evidence->comparisons->items[i];
        if (evidence->has_rows && !comparison->is_traced && comparison_has_changed(comparison))
            return arena_printf(
                arena,
                "%s changed and has no traces, so the top method may be wrong; trace "
                "it, or choose with --benchmark",
                comparison->short_name);
    }
    return NULL;
}

static const char *doubt_runs(const Explanation *explanation, Arena *arena)
{
    const Runs *runs = &explanation->table.work.runs;
    for (size_t i = 0; i < runs->count; i++) {
        const Input *input = runs->items[i].input;
        const Trace *trace = input->trace;
        const char *doubt = trust_self_doubt(trace, trace->ranked);
        if (runs->items[i].scope.broken && !explanation->table.work.overlaps)
            doubt = "its interval has a start without a stop, or the reverse; record it again";
        /* Without replicates, noise is judged by how many samples there are. */
        if (!explanation->table.work.is_replicated && isnan(measure_sample_count(trace->ranked)) &&
            trace->ranked->unit != UNIT_MS)
            doubt = "it does not say how many samples it holds, so its noise is unknown; give two "
                    "or more traces of each build";
        if (doubt)
            return arena_printf(arena, "%s: %s", input->name, doubt);
        for (const Run *other = runs->items; other < &runs->items[i]; other++)
            if (!measures_are_alike(trace->ranked, other->input->trace->ranked))
                return arena_printf(arena, "%s measures %s, and %s measures %s; record both alike",
                                    other->input->name, measure_title(other->input->trace->ranked),
                                    input->name, measure_title(trace->ranked));
    }
    return NULL;
}

static const char *doubt_names(const Explanation *explanation, const MethodChange *row,
                               Arena *arena)
{
    int light = !heavy_side(row->sign);
    if (!explanation_may_lack_names(explanation, row))
        return NULL;
    return arena_printf(arena,
                        "%s of the samples have no method name %s, and may belong to the top "
                        "method; record both with `clrlens collect`, or with symbols",
                        show_share(explanation->unnamed[light] / explanation->running[light]).text,
                        light == SIDE_BASE ? "in the baseline" : "in the new trace");
}

static const char *doubt_of(const CauseEvidence *evidence, Arena *arena)
{
    const char *doubt = doubt_inputs(evidence, arena);
    if (!doubt && !evidence->row)
        return evidence->has_rows
                   ? "none of the methods that changed matches --filter"
                   : "no method changed beyond noise; record for longer, or more runs";
    doubt = doubt ? doubt : doubt_runs(evidence->explanation, arena);
    return doubt ? doubt : doubt_names(evidence->explanation, evidence->row, arena);
}

Verdict explain_gate_cause(const CauseEvidence *evidence, const char *wanted, Arena *arena)
{
    Verdict verdict = {"explain.require-cause", STATUS_INCONCLUSIVE, doubt_of(evidence, arena)};
    if (verdict.reason)
        return verdict;
    const MethodChange *row = evidence->row;
    Why why = why_of(row->ground);
    if (why != WHY_UNKNOWN && row->confidence > POSSIBLE)
        verdict.status = strcmp(why_name(why), wanted) == 0 ? STATUS_PASS : STATUS_FAIL;
    verdict.reason = arena_printf(arena, "the cause is %s, with %s confidence: %s", why_name(why),
                                  confidence_level(row->confidence), evidence->sentence);
    return verdict;
}
