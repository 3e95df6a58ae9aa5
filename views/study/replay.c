/* Holds today's verdicts against those that a bundle recorded. */
#include <string.h>

#include "model/core/number.h"
#include "views/study/state.h"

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

typedef struct {
    size_t count;
    const char *first;
} Differences;

static void note_difference(Page *page, const StudyOutcome *then, const StudyOutcome *now,
                            Differences *differences)
{
    const char *text = arena_printf(&page->arena, "%s was %s, and is now %s",
                                    place_of(then ? then : now, &page->arena),
                                    then ? page_status_name(then->verdict.status) : "absent",
                                    now ? page_status_name(now->verdict.status) : "absent");
    page_warn(page, "bundle.differs", "%s%s%s", text, then ? "; it read: " : "",
              then ? then->verdict.reason : "");
    if (differences->count++ == 0)
        differences->first = text;
}

void study_compare_with_record(Page *page, const BundleSeal *seal)
{
    const StudyOutcomes *outcomes = &((const StudyState *)page->state)->outcomes;
    bool *taken = xcalloc(outcomes->count, sizeof *taken);
    Differences differences = {0};
    for (size_t i = 0; i < seal->recorded_count; i++) {
        const StudyOutcome *then = &seal->recorded[i];
        const StudyOutcome *now = take_partner(outcomes, taken, then);
        if (!now || now->verdict.status != then->verdict.status)
            note_difference(page, then, now, &differences);
        else if (strcmp(now->verdict.reason, then->verdict.reason) != 0)
            page_warn(page, "bundle.reworded",
                      "%s stands, with other words or figures; it read: %s",
                      place_of(then, &page->arena), then->verdict.reason);
    }
    /* A later release may add a check. That changes nothing, so long as it holds. */
    for (size_t i = 0; i < outcomes->count; i++)
        if (!taken[i] && outcomes->items[i].verdict.status > STATUS_PASS)
            note_difference(page, NULL, &outcomes->items[i], &differences);
    free(taken);
    page_add_fact(page, "differences", cell_count(differences.count));
    Shown members = show_counted((double)seal->member_count, "member");
    Shown recorded = show_counted((double)seal->recorded_count, "recorded result");
    Verdict verdict = {"bundle.replay", STATUS_PASS,
                       arena_printf(&page->arena, "%s intact; %s computed again, alike",
                                    members.text, recorded.text)};
    if (differences.count && strcmp(seal->sealed_by, SEALER) == 0) {
        verdict.status = STATUS_FAIL;
        verdict.reason = arena_printf(&page->arena, "%s intact, but %zu differ from the record: %s",
                                      members.text, differences.count, differences.first);
    } else if (differences.count) {
        verdict.status = STATUS_INCONCLUSIVE;
        verdict.reason = arena_printf(
            &page->arena,
            "%s intact. It was sealed by %s, and the corrected rules of " SEALER
            " change %s: %s. CHANGELOG.md lists the corrections; seal the study again to record "
            "today's verdicts",
            members.text, *seal->sealed_by ? seal->sealed_by : "another release",
            show_counted((double)differences.count, "verdict").text, differences.first);
    }
    ARRAY_PUSH(page->verdicts, verdict);
}
