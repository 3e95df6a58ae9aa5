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
                "%s is cut short or lost events, so the first row may be wrong; record it again",
                input->name);
    }
    for (size_t i = 0; i < evidence->contests->count && !evidence->is_filtered; i++) {
        const Contest *contest = evidence->contests->items[i];
        if (evidence->has_blames && !contest->is_traced && contest_has_changed(contest))
            return arena_printf(
                arena,
                "%s changed and has no traces, so the first row may be wrong; trace "
                "it, or choose with --benchmark",
                contest->short_name);
    }
    return NULL;
}

static const char *doubt_runs(const Explanation *explanation, Arena *arena)
{
    const Runs *runs = &explanation->ledger.runs;
    for (size_t i = 0; i < runs->count; i++) {
        const Input *input = runs->items[i].input;
        const Trace *trace = input->trace;
        const char *doubt = trust_self_doubt(trace, trace->ranked);
        if (runs->items[i].scope.broken)
            doubt = "its interval has unpaired marks; record it again";
        /* Without replicates, noise is judged by how many samples there are. */
        if (!explanation->yardstick.freedom && isnan(measure_sample_count(trace->ranked)) &&
            trace->ranked->unit != UNIT_MS)
            doubt = "it does not say how many samples it holds, so its noise is unknown; give two "
                    "or more traces a side";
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

static double unresolved_share(const Ledger *ledger, int side)
{
    double weight = 0;
    for (size_t i = 0; i < ledger->charges.count; i++) {
        const Charge *charge = &ledger->charges.items[i];
        const Run *run = &ledger->runs.items[charge->run];
        const Trace *trace = run->input->trace;
        const Method *leaf =
            trace_method_of(trace, trace->stacks.nodes.items[charge->stack].version);
        if (run->side == side && (leaf->kind == METHOD_UNRESOLVED || leaf->kind == METHOD_MARKER))
            weight += charge->weight;
    }
    return weight / ledger->whole[side];
}

/* A method that lacks its name on one side looks new, or busier, on the other. */
static const char *doubt_names(const Ledger *ledger, const Blame *blame, Arena *arena)
{
    Why why = why_of(blame->ground);
    const double *shares = blame->difference.shares;
    int light = shares[SIDE_BASE] < shares[SIDE_SUBJECT] ? SIDE_BASE : SIDE_SUBJECT;
    double more = unresolved_share(ledger, light) - unresolved_share(ledger, !light);
    if ((why != WHY_NEW && why != WHY_WORK) || more <= (shares[!light] - shares[light]) / 2)
        return NULL;
    return arena_printf(arena,
                        "%s of the samples have no name %s, and may be those of the first row; "
                        "record both sides with symbols",
                        show_share(unresolved_share(ledger, light)).text,
                        light == SIDE_BASE ? "in the baseline" : "now");
}

static const char *doubt_of(const CauseEvidence *evidence, Arena *arena)
{
    const char *doubt = doubt_inputs(evidence, arena);
    if (!doubt && !evidence->blame)
        return evidence->has_blames
                   ? "none of the methods that changed matches --filter"
                   : "no method changed beyond noise; record for longer, or more runs";
    doubt = doubt ? doubt : doubt_runs(evidence->explanation, arena);
    return doubt ? doubt : doubt_names(&evidence->explanation->ledger, evidence->blame, arena);
}

Verdict explain_gate_cause(const CauseEvidence *evidence, const char *wanted, Arena *arena)
{
    Verdict verdict = {"explain.require-cause", STATUS_INCONCLUSIVE, doubt_of(evidence, arena)};
    if (verdict.reason)
        return verdict;
    const Blame *blame = evidence->blame;
    Why why = why_of(blame->ground);
    if (why != WHY_UNKNOWN && blame->confidence > POSSIBLE)
        verdict.status = strcmp(why_name(why), wanted) == 0 ? STATUS_PASS : STATUS_FAIL;
    verdict.reason = arena_printf(arena, "%s, %s: %s", why_name(why),
                                  confidence_name(blame->confidence), evidence->sentence);
    return verdict;
}
