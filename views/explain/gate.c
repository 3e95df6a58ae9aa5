/* The verdict of --require-cause. */
#include <math.h>
#include <string.h>

#include "model/trace/trust.h"
#include "views/explain/state.h"
#include "views/page/options.h"

static const char *doubt_inputs(Page *page, const ExplainState *state)
{
    for (size_t i = 0; i < page->inputs.count; i++) {
        const Input *input = page->inputs.items[i].input;
        if (quality_has_gaps(&input->quality))
            return arena_printf(
                &page->arena,
                "%s is cut short or lost events, so the first row may be wrong; record it again",
                input->name);
    }
    for (size_t i = 0; i < state->contests.count && !query_has(&page->query, &OPTION_FILTER); i++) {
        const Contest *contest = state->contests.items[i];
        if (state->rows.count && !contest->is_traced && contest_has_changed(contest))
            return arena_printf(
                &page->arena,
                "%s changed and has no traces, so the first row may be wrong; trace "
                "it, or choose with --benchmark",
                contest->short_name);
    }
    return NULL;
}

static const char *doubt_runs(Page *page, const Explanation *explanation)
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
            return arena_printf(&page->arena, "%s: %s", input->name, doubt);
        for (const Run *other = runs->items; other < &runs->items[i]; other++)
            if (!measures_are_alike(trace->ranked, other->input->trace->ranked))
                return arena_printf(&page->arena,
                                    "%s measures %s, and %s measures %s; record both alike",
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
static const char *doubt_names(Page *page, const ExplainRow *row)
{
    Why why = why_of(row->blame->ground);
    const Ledger *ledger = &row->contest->explanation.ledger;
    const double *shares = row->blame->difference.shares;
    int light = shares[SIDE_BASE] < shares[SIDE_SUBJECT] ? SIDE_BASE : SIDE_SUBJECT;
    double more = unresolved_share(ledger, light) - unresolved_share(ledger, !light);
    if ((why != WHY_NEW && why != WHY_WORK) || more <= (shares[!light] - shares[light]) / 2)
        return NULL;
    return arena_printf(&page->arena,
                        "%s of the samples have no name %s, and may be those of the first row; "
                        "record both sides with symbols",
                        show_share(unresolved_share(ledger, light)).text,
                        light == SIDE_BASE ? "in the baseline" : "now");
}

static void judge_row(Page *page, const ExplainRow *row, const char *wanted, Verdict *verdict)
{
    const char *doubt = doubt_runs(page, &row->contest->explanation);
    verdict->reason = doubt ? doubt : doubt_names(page, row);
    if (verdict->reason)
        return;
    Why why = why_of(row->blame->ground);
    if (why != WHY_UNKNOWN && row->blame->confidence > POSSIBLE)
        verdict->status = strcmp(why_name(why), wanted) == 0 ? STATUS_PASS : STATUS_FAIL;
    Text sentence = {0};
    explain_add_sentence(row, &sentence);
    verdict->reason = arena_printf(&page->arena, "%s, %s: %s", why_name(why),
                                   confidence_name(row->blame->confidence), text_str(&sentence));
    text_free(&sentence);
}

Verdict explain_judge_cause(Page *page, const ExplainState *state, const char *wanted)
{
    Verdict verdict = {"explain.require-cause", STATUS_INCONCLUSIVE, doubt_inputs(page, state)};
    if (verdict.reason)
        return verdict;
    verdict.reason = state->rows.count
                         ? "none of the methods that changed matches --filter"
                         : "no method changed beyond noise; record for longer, or more runs";
    RowIds rows = {0};
    page->rows->children(page, ROOT_ROW, &rows);
    if (rows.count)
        judge_row(page, &state->rows.items[rows.items[0]], wanted, &verdict);
    ARRAY_FREE(rows);
    return verdict;
}
