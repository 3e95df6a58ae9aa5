#include "model/cse/gates.h"

typedef Status (*CseJudge)(const CseJudged *judged, const CseStanding *standing);

static Status judge_win(const CseJudged *judged, const CseStanding *standing)
{
    return standing->kind == STANDING_WIN      ? STATUS_PASS
           : standing->kind == STANDING_NO_WIN ? STATUS_FAIL
                                               : STATUS_INCONCLUSIVE;
}

/* Of the tables, only the reference search can be replayed to see what is left. */
static bool table_has_ended(const CseResults *results, const CseBenchmark *benchmark)
{
    enum { MOST_REFERENCE_ROWS = 257 };
    size_t queued = cse_count(benchmark, CSE_QUEUED);
    return results->from_reference &&
           (!queued || benchmark->experiments.count - queued >= MOST_REFERENCE_ROWS);
}

/* A suite often has benchmarks with no hot method, but one of them must have been searched. */
static Status judge_end(const CseJudged *judged, const CseStanding *standing)
{
    CseStandingKind kind = standing->kind;
    bool has_ended = kind == STANDING_WIN || kind == STANDING_NO_WIN;
    for (size_t i = 0; kind == STANDING_SKIPPED && i < judged->count; i++)
        has_ended |= judged->standings[i].kind != STANDING_SKIPPED;
    if (kind == STANDING_UNSURE)
        has_ended =
            standing->best != NO_ID &&
            (!judged->results->from_table || table_has_ended(judged->results, standing->benchmark));
    return has_ended ? STATUS_PASS : STATUS_INCONCLUSIVE;
}

/* A run builds the benchmarks before it can tell whether the earlier results still hold. */
static const char *doubt_of_run(const CseResults *results, Arena *arena)
{
    for (size_t i = 0; i < results->benchmarks.count; i++)
        if (cse_next_step(results->benchmarks.items[i], results->budget).kind != STEP_NONE)
            return NULL;
    if (results->failure)
        return arena_printf(arena,
                            "the last run ended early, so the results may be of an older build: %s",
                            results->failure);
    return results->live ? "a run is under way, and may yet replace these results; ask when it ends"
                         : NULL;
}

/* The reason tells of the benchmarks that decide the status. */
static Verdict judge_all(const CseJudged *judged, const char *id, CseJudge judge, Arena *arena)
{
    enum { NAMED = 5 };
    if (!judged->count)
        return (Verdict){id, STATUS_INCONCLUSIVE, "no benchmark has been searched"};
    const char *doubt = doubt_of_run(judged->results, arena);
    if (doubt)
        return (Verdict){id, STATUS_INCONCLUSIVE, doubt};
    Status status = STATUS_PASS;
    for (size_t i = 0; i < judged->count; i++) {
        Status own = judge(judged, &judged->standings[i]);
        status = MAX(status, own);
    }
    Text reason = {0};
    size_t deciding = 0;
    for (size_t i = 0; i < judged->count; i++) {
        const CseStanding *standing = &judged->standings[i];
        if (judge(judged, standing) != status || deciding++ >= NAMED)
            continue;
        text_separate(&reason, "; ");
        text_printf(&reason, "%s: %s: %s", standing->benchmark->name,
                    cse_standing_name(standing->kind), standing->reason);
        if (judged->results->from_reference && cse_count(standing->benchmark, CSE_QUEUED))
            text_printf(
                &reason, ", with %s left to try",
                show_counted((double)cse_count(standing->benchmark, CSE_QUEUED), "mask").text);
    }
    if (deciding > NAMED)
        text_printf(&reason, "; and %zu more", deciding - NAMED);
    return verdict_conclude(id, status, &reason, arena);
}

Verdict cse_gate_win(const CseJudged *judged, Arena *arena)
{
    return judge_all(judged, "cse.require-win", judge_win, arena);
}

Verdict cse_gate_finished(const CseJudged *judged, Arena *arena)
{
    return judge_all(judged, "cse.require-finished", judge_end, arena);
}

bool cse_has_ended(const CseResults *results)
{
    for (size_t i = 0; results && i < results->benchmarks.count; i++)
        if (results->benchmarks.items[i]->error ||
            cse_next_step(results->benchmarks.items[i], results->budget).kind != STEP_NONE)
            return false;
    return results && results->benchmarks.count;
}
