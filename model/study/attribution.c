#include "model/study/attribution.h"

#include <math.h>

#include "model/core/number.h"

const char *attribution_decision_name(Status status)
{
    return status == STATUS_PASS ? "proceed" : status == STATUS_FAIL ? "negative" : "blocked";
}

#define ATTRIBUTION_DECISION "attribution.decision"

static const char *describe_times(const Replicate *replicate, Arena *arena)
{
    const ScopeRequest *scope = replicate->input->scope;
    if (scope->interval)
        return arena_printf(arena, "interval %s", scope->interval);
    return arena_printf(arena, "%s to %s", show_duration((double)scope->from).text,
                        show_duration((double)scope->to).text);
}

static void check_scope(const Evidence *evidence, Check *check)
{
    const Estimate *estimate = evidence->estimate;
    Arena *arena = evidence->arena;
    check_settle(check, arena, STATUS_PASS, "each trace names its thread and time range");
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        const ScopeRequest *scope = replicate->input->scope;
        bool timed = scope_request_is_timed(scope);
        const char *lack = !scope->thread ? "it names no \"thread\""
                           : !timed       ? "it names no \"interval\", nor \"from\" and \"to\""
                                          : replicate->fault;
        if (lack && check->status == STATUS_PASS)
            check_settle(check, arena, STATUS_INCONCLUSIVE, "%s: %s", replicate->input->name, lack);
        if (lack)
            check_note(check, arena, "%s: %s", replicate->input->name, lack);
        else
            check_note(check, arena, "%s: thread %s, %s, %s", replicate->input->name, scope->thread,
                       describe_times(replicate, arena),
                       show_counted(replicate->whole, unit_name(replicate->measure->unit)).text);
    }
}

static void check_unknown(const Evidence *evidence, Check *check)
{
    const Estimate *estimate = evidence->estimate;
    const ShareEstimate *share = &evidence->share;
    Arena *arena = evidence->arena;
    bool few = estimate_has_few_unknowns(share, &evidence->rules);
    check->value = share->unresolved;
    if (share->replicates)
        check_settle(check, arena, few ? STATUS_PASS : STATUS_INCONCLUSIVE,
                     "%s are unattributed; the limit is %s%s", show_share(share->unresolved).text,
                     show_limit(evidence->rules.max_unresolved).text,
                     few ? "" : "; `clrlens symbols` says why");
    else
        check_settle(check, arena, STATUS_INCONCLUSIVE, "there are no samples");
    for (size_t i = 0; i < estimate->replicates.count; i++)
        check_note(check, arena, "%s: %s of %s", estimate->replicates.items[i].input->name,
                   show_count(estimate->replicates.items[i].unknown).text,
                   show_count(estimate->replicates.items[i].whole).text);
}

static void check_share(const Evidence *evidence, Check *check)
{
    const Estimate *estimate = evidence->estimate;
    const ShareEstimate *share = &evidence->share;
    Arena *arena = evidence->arena;
    if (!evidence->centers.count) {
        check_settle(check, arena, STATUS_INCONCLUSIVE,
                     "nothing sampled matches '%s'; it may have been inlined", evidence->pattern);
        return;
    }
    Status status = estimate_share_status(share, &evidence->rules);
    Text figures = {0};
    estimate_describe_share(share, &figures);
    *check = (Check){.value = share->mean, .low = share->low, .high = share->high};
    check_settle(check, arena, status, "self cost %s is %s %s", text_str(&figures),
                 status == STATUS_PASS   ? "above"
                 : status == STATUS_FAIL ? "not above"
                                         : "too noisy to compare with",
                 show_limit(evidence->rules.min_share).text);
    text_free(&figures);
    for (size_t i = 0; i < evidence->centers.count; i++)
        check_note(check, arena, "Function: %s",
                   estimate->centers.items[evidence->centers.items[i]].center.name);
    for (size_t i = 0; i < estimate->replicates.count; i++) {
        const Replicate *replicate = &estimate->replicates.items[i];
        Weights own =
            estimate_replicate_weights(replicate, evidence->centers.items, evidence->centers.count);
        if (replicate->whole > 0)
            check_note(check, arena, "%s: %s, %s of %s", replicate->input->name,
                       show_share(own.self / replicate->whole).text, show_count(own.self).text,
                       show_count(replicate->whole).text);
    }
}

#define LINE(kind) (1U << (kind))
#define ALL_LINES (LINE(CHECK_COUNT) - 1)

/* A center that is too small needs no doses, and its high bound already has the unknown samples. */
#define NEEDED_FOR_TOO_SMALL                                                                       \
    (ALL_LINES &                                                                                   \
     ~(LINE(CHECK_UNKNOWN) | LINE(CHECK_CHAIN) | LINE(CHECK_SENSITIVITY) | LINE(CHECK_SENTINELS)))
#define NEEDED_FOR_INSENSITIVE                                                                     \
    (ALL_LINES & ~(LINE(CHECK_UNKNOWN) | LINE(CHECK_CHAIN) | LINE(CHECK_SHARE)))

static unsigned lines_with(const Checklist *checklist, Status status)
{
    unsigned lines = 0;
    for (unsigned kind = 0; kind < CHECK_COUNT; kind++)
        lines |= checklist->checks[kind].status == status ? LINE(kind) : 0;
    return lines;
}

static void describe_blocks(const Checklist *checklist, unsigned blocked, Text *out)
{
    size_t listed = 0;
    for (CheckKind kind = 0; kind < CHECK_COUNT; kind++) {
        if (blocked & LINE(kind) && listed++ == 0)
            text_printf(out, "%s: %s", check_title(kind), checklist->checks[kind].figures);
        else if (blocked & LINE(kind))
            text_printf(out, "%s%s", listed == 2 ? "; also unsure: " : ", ", check_title(kind));
    }
}

static void decide(const Evidence *evidence, Checklist *checklist)
{
    const Check *checks = checklist->checks;
    unsigned blocked = lines_with(checklist, STATUS_INCONCLUSIVE);
    unsigned failed = lines_with(checklist, STATUS_FAIL);
    Text reason = {0};
    checklist->status = STATUS_FAIL;
    if (failed & LINE(CHECK_SHARE) && !(blocked & NEEDED_FOR_TOO_SMALL)) {
        text_printf(&reason, "the function %s is too small to optimise: %s", evidence->pattern,
                    checks[CHECK_SHARE].figures);
    } else if (failed & LINE(CHECK_SENSITIVITY) && !(blocked & NEEDED_FOR_INSENSITIVE)) {
        text_printf(&reason, "slowing %s down does not slow the workload: %s", evidence->pattern,
                    checks[CHECK_SENSITIVITY].figures);
    } else if (blocked) {
        checklist->status = STATUS_INCONCLUSIVE;
        describe_blocks(checklist,
                        failed & LINE(CHECK_SHARE) ? blocked & NEEDED_FOR_TOO_SMALL : blocked,
                        &reason);
    } else {
        checklist->status = STATUS_PASS;
        text_printf(&reason, "the function %s is worth optimising: its self cost is ",
                    evidence->pattern);
        estimate_describe_share(&evidence->share, &reason);
        text_add(&reason, ", and the checks pass");
        size_t waived = 0;
        for (CheckKind kind = CHECK_BRANCH; kind <= CHECK_MEMORY; kind++)
            if (checks[kind].status == STATUS_NONE)
                text_printf(&reason, "%s%s", waived++ ? " and " : " (", check_name(kind));
        text_add(&reason, waived > 1 ? " counters waived)" : waived ? " counter waived)" : "");
        text_add(&reason, "; benchmark the change to confirm it");
    }
    checklist->reason = arena_strdup(evidence->arena, text_str(&reason));
    text_free(&reason);
}

/* The checklist is made from figures, and the verdict on the center may know of more. */
static const char *doubt_beyond_checklist(const Evidence *evidence)
{
    const Workspace *workspace = evidence->workspace;
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (workspace->inputs.items[i]->unread_peer_problem)
            return workspace->inputs.items[i]->unread_peer_problem;
    return verdicts_status(evidence->on_center) == STATUS_INCONCLUSIVE
               ? evidence->on_center->items[0].reason
               : NULL;
}

bool attribution_decide(const Evidence *evidence, Checklist *checklist, Error *error)
{
    Check *checks = checklist->checks;
    for (size_t kind = 0; kind < CHECK_COUNT; kind++)
        checks[kind] = (Check){.figures = "", .value = NAN, .low = NAN, .high = NAN};
    check_builds(evidence, &checks[CHECK_BUILDS]);
    check_symbols(evidence, &checks[CHECK_SYMBOLS]);
    check_scope(evidence, &checks[CHECK_SCOPE]);
    check_unknown(evidence, &checks[CHECK_UNKNOWN]);
    check_share(evidence, &checks[CHECK_SHARE]);
    check_chain(evidence, &checks[CHECK_CHAIN]);
    check_sensitivity(evidence, &checks[CHECK_SENSITIVITY]);
    check_sentinels(evidence, &checks[CHECK_SENTINELS]);
    check_observer(evidence, &checks[CHECK_OBSERVER]);
    if (!check_duty(evidence, &checks[CHECK_DUTY], error) ||
        !check_counter(evidence, &evidence->cell->branch, &checks[CHECK_BRANCH], error) ||
        !check_counter(evidence, &evidence->cell->memory, &checks[CHECK_MEMORY], error))
        return false;
    decide(evidence, checklist);
    const char *doubt = doubt_beyond_checklist(evidence);
    if (doubt && checklist->status == STATUS_PASS) {
        checklist->status = STATUS_INCONCLUSIVE;
        checklist->reason = doubt;
    }
    return true;
}

void checklist_free(Checklist *checklist)
{
    for (size_t kind = 0; kind < CHECK_COUNT; kind++)
        ARRAY_FREE(checklist->checks[kind].notes);
}

Verdict attribution_gate(const Checklist *checklist)
{
    return (Verdict){ATTRIBUTION_DECISION, checklist->status, checklist->reason};
}

Verdict attribution_gate_matrix(const StudyGate *gate, const size_t *counts, Arena *arena)
{
    Status status = counts[STATUS_FAIL]           ? STATUS_FAIL
                    : counts[STATUS_INCONCLUSIVE] ? STATUS_INCONCLUSIVE
                                                  : STATUS_PASS;
    if (gate->needs_one_cell)
        status = counts[STATUS_PASS]           ? STATUS_PASS
                 : counts[STATUS_INCONCLUSIVE] ? STATUS_INCONCLUSIVE
                                               : STATUS_FAIL;
    return (Verdict){
        ATTRIBUTION_DECISION, status,
        arena_printf(arena, "of %s, %zu worth optimising, %zu not, %zu unsure; a pass needs %s%s",
                     show_counted((double)gate->cell_count, "variant").text, counts[STATUS_PASS],
                     counts[STATUS_FAIL], counts[STATUS_INCONCLUSIVE],
                     gate->needs_one_cell ? "one" : "all",
                     counts[STATUS_PASS] ? "; benchmark the change to confirm it" : "")};
}
