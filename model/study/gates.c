#include "model/study/gates.h"

#include <string.h>

#include "model/core/number.h"

static bool same_place(const StudyOutcome *a, const StudyOutcome *b)
{
    return strcmp(a->gate, b->gate) == 0 && strcmp(a->cell, b->cell) == 0 &&
           strcmp(a->verdict.id, b->verdict.id) == 0;
}

/* A gate may give several verdicts of one id, which then pair up in order. */
static const StudyOutcome *take_partner(const StudyOutcomes *outcomes, bool *taken,
                                        const StudyOutcome *recorded)
{
    for (size_t i = 0; i < outcomes->count; i++) {
        if (!taken[i] && same_place(&outcomes->items[i], recorded)) {
            taken[i] = true;
            return &outcomes->items[i];
        }
    }
    return NULL;
}

static const char *place_of(const StudyOutcome *outcome, Arena *arena)
{
    return arena_printf(arena, "[%s] %s%s%s", outcome->gate, outcome->cell,
                        *outcome->cell ? ": " : "", outcome->verdict.id);
}

static void note_difference(BundleReplay *replay, const StudyOutcome *then, const StudyOutcome *now)
{
    const char *text = arena_printf(replay->arena, "%s was %s, and is now %s",
                                    place_of(then ? then : now, replay->arena),
                                    then ? status_name(then->verdict.status) : "absent",
                                    now ? status_name(now->verdict.status) : "absent");
    ARRAY_PUSH(*replay->warnings,
               (Note){"bundle.differs",
                      arena_printf(replay->arena, "%s%s%s", text, then ? "; the bundle says: " : "",
                                   then ? then->verdict.reason : "")});
    if (replay->differences++ == 0)
        replay->first = text;
}

/* Empty when there is none left. */
static Slice take_number(const char **text)
{
    const char *start = *text + strcspn(*text, "0123456789");
    *text = start + strspn(start, "0123456789.,");
    while (*text > start && strchr(".,", (*text)[-1]))
        --*text;
    return (Slice){start, (size_t)(*text - start)};
}

/* Whether each number of the old sentence is in the new one. */
static bool keeps_figures(const char *then, const char *now)
{
    for (Slice wanted; (wanted = take_number(&then)).len;) {
        const char *rest = now;
        Slice found = take_number(&rest);
        while (found.len && !slice_equal(found, wanted))
            found = take_number(&rest);
        if (!found.len)
            return false;
    }
    return true;
}

Verdict study_gate_replay(const BundleSeal *seal, const StudyOutcomes *outcomes,
                          BundleReplay *replay)
{
    bool *taken = xcalloc(outcomes->count, sizeof *taken);
    size_t reworded = 0;
    for (size_t i = 0; i < seal->recorded_count; i++) {
        const StudyOutcome *then = &seal->recorded[i];
        const StudyOutcome *now = take_partner(outcomes, taken, then);
        if (!now || now->verdict.status != then->verdict.status)
            note_difference(replay, then, now);
        else if (strcmp(now->verdict.reason, then->verdict.reason) == 0)
            continue;
        else if (keeps_figures(then->verdict.reason, now->verdict.reason) &&
                 strcmp(seal->sealed_by, SEALER) != 0)
            reworded++;
        else
            ARRAY_PUSH(
                *replay->warnings,
                (Note){
                    "bundle.reworded",
                    arena_printf(
                        replay->arena,
                        "%s has the same result, with other words or figures; the bundle says: %s",
                        place_of(then, replay->arena), then->verdict.reason)});
    }
    if (reworded)
        ARRAY_PUSH(*replay->warnings,
                   (Note){"bundle.reworded",
                          arena_printf(replay->arena,
                                       "%s of the bundle kept the result and the figures, and only "
                                       "the wording has changed",
                                       show_counted((double)reworded, "verdict").text)});
    /* A later release may add a check. That changes nothing, so long as it holds. */
    for (size_t i = 0; i < outcomes->count; i++)
        if (!taken[i] && outcomes->items[i].verdict.status > STATUS_PASS)
            note_difference(replay, NULL, &outcomes->items[i]);
    free(taken);
    Shown members = show_counted((double)seal->member_count, "file");
    Shown recorded = show_counted((double)seal->recorded_count, "recorded result");
    Verdict verdict = {
        "bundle.replay", STATUS_PASS,
        arena_printf(replay->arena, "%s intact; %s reproduced", members.text, recorded.text)};
    if (replay->differences && strcmp(seal->sealed_by, SEALER) == 0) {
        verdict.status = STATUS_FAIL;
        verdict.reason = arena_printf(
            replay->arena, "%s intact, but %zu of the recorded results did not reproduce: %s",
            members.text, replay->differences, replay->first);
    } else if (replay->differences) {
        verdict.status = STATUS_INCONCLUSIVE;
        verdict.reason = arena_printf(
            replay->arena,
            "%s intact. It was sealed by %s, and the corrected rules of " SEALER
            " change %s: %s. CHANGELOG.md lists the corrections; seal the study again to record "
            "today's verdicts",
            members.text, *seal->sealed_by ? seal->sealed_by : "another release",
            show_counted((double)replay->differences, "verdict").text, replay->first);
    }
    return verdict;
}

Verdict study_gate_unjudged(const StudyGate *gate, const char *key, Arena *arena)
{
    return (Verdict){
        "study.unjudged", STATUS_INCONCLUSIVE,
        arena_printf(
            arena,
            "it sets \"%s\", but gives no verdict; `clrlens %s --help` says what else it needs",
            key, gate->command)};
}
