#include "model/runtime/gc_gates.h"

#include "model/core/number.h"
#include "model/trace/trust.h"

/* Why pauses could be missing, or NULL. */
static const char *doubt_of(GcEvidence evidence, Arena *arena)
{
    const GcFigures *figures = evidence.figures;
    if (trust_gap_doubt(evidence.input))
        return trust_gap_doubt(evidence.input);
    if (figures->missing)
        return arena_printf(arena, "the trace lacks %s; record it again, with a larger buffer",
                            show_counted((double)figures->missing, "collection").text);
    if (evidence.scope->broken)
        return "some marks of the interval could not be paired; give --from and --to";
    return figures->watched > 0 ? NULL : "nothing was recorded in this range of time; widen it";
}

static Verdict conclude(const char *id, Status status, const char *doubt, Text *reason,
                        Arena *arena)
{
    if (doubt)
        text_printf(reason, ", but %s", doubt);
    return verdict_conclude(id, doubt ? STATUS_INCONCLUSIVE : status, reason, arena);
}

static Verdict unrecorded(const char *id, GcEvidence evidence, Arena *arena)
{
    return (Verdict){id, STATUS_INCONCLUSIVE,
                     topic_explain_absence(evidence.input->trace, TOPIC_GC, arena)};
}

/* With events lost, one pause's start can meet another's end. A collection's own two events are
 * matched by its number. */
static bool proves_length(const Input *input, const GcPause *pause, double limit)
{
    const Quality *quality = &input->quality;
    if (quality->unchecked_packing)
        return false;
    if (!quality->lost_events && !quality->damaged_events)
        return true;
    const Collection *own =
        pause->collection == NO_ID ? NULL : &input->trace->gc.collections.items[pause->collection];
    return own && own->kind != GC_BACKGROUND && own->end != TIME_NEVER &&
           (double)own->end - (double)own->start > limit;
}

Verdict gc_gate_max_pause(GcEvidence evidence, double limit, Arena *arena)
{
    static const char id[] = "gc.max-pause";
    const GcFigures *figures = evidence.figures;
    const GcLog *log = &evidence.input->trace->gc;
    if (figures->recorded != RECORDED_YES)
        return unrecorded(id, evidence, arena);
    size_t over = 0;
    bool proven = false;
    for (; over < figures->pauses.count; over++) {
        const GcPause *pause = &log->pauses.items[figures->pauses.items[over]];
        if (gc_pause_length(pause) <= limit)
            break;
        proven |= proves_length(evidence.input, pause, limit);
    }
    Text reason = {0};
    if (over) {
        const GcPause *longest = &log->pauses.items[figures->pauses.items[0]];
        text_printf(&reason, "%s of %s took over %s; the longest took %s, at %s",
                    show_count((double)over).text,
                    show_counted((double)figures->pauses.count, "GC pause").text,
                    show_duration(limit).text, show_duration(figures->longest).text,
                    show_duration((double)longest->from).text);
    } else if (figures->pauses.count) {
        text_printf(&reason, "the longest of %s took %s, within %s",
                    show_counted((double)figures->pauses.count, "GC pause").text,
                    show_duration(figures->longest).text, show_duration(limit).text);
    } else {
        text_add(&reason, "the trace shows no GC pause");
    }
    return conclude(id, over ? STATUS_FAIL : STATUS_PASS, proven ? NULL : doubt_of(evidence, arena),
                    &reason, arena);
}

Verdict gc_gate_pause_share(GcEvidence evidence, double limit, Arena *arena)
{
    static const char id[] = "gc.max-pause-share";
    const GcFigures *figures = evidence.figures;
    if (figures->recorded != RECORDED_YES)
        return unrecorded(id, evidence, arena);
    bool over = figures->share > limit;
    Text reason = {0};
    if (figures->watched > 0)
        text_printf(&reason, "GC pauses took %s of %s, %s %s", show_share(figures->share).text,
                    show_duration(figures->watched).text, over ? "over" : "within",
                    show_limit(limit).text);
    else
        text_add(&reason, "the trace shows no GC pause");
    return conclude(id, over ? STATUS_FAIL : STATUS_PASS, doubt_of(evidence, arena), &reason,
                    arena);
}
