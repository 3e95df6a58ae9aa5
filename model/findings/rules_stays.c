/* The rule on where threads stood still in a trace from the runtime's sampler. */
#include <math.h>
#include <string.h>

#include "model/findings/rules.h"
#include "model/findings/waits.h"

typedef enum { STAYS_FOR_LOCK, STAYS_IN_WAIT, STAYS_OUTSIDE, STAY_KINDS } StayKind;

/* STAY_KINDS for a sample of the runtime's sampler that an event has, or that holds up no work. */
static StayKind stay_of(const Examination *exam, const SampleCursor *sample)
{
    const StackFacts *facts = &exam->sites.stacks[sample->stack];
    if (!placement_is_apart(sample->placement) || facts->mine == NO_ID)
        return STAY_KINDS;
    MeasureKind events = facts->in_lock_wait ? MEASURE_LOCK : MEASURE_WAIT;
    if (facts->in_reported_wait && trace_events_measure(exam->trace, events)->samples.count)
        return STAY_KINDS;
    return facts->in_lock_wait                                              ? STAYS_FOR_LOCK
           : !facts->on_pool                                                ? STAY_KINDS
           : sample->placement == PLACED_IN_WAIT || facts->in_reported_wait ? STAYS_IN_WAIT
                                                                            : STAYS_OUTSIDE;
}

/* In ns. A thread that stays in one place all the time may be a consumer with nothing to do. */
static void add_up_stays(const Examination *exam, double *by_stack[STAY_KINDS])
{
    Map samples_by_place = {0};
    FOR_EACH_SAMPLE (sample, &exam->trace->ranked->samples) {
        StayKind kind = stay_of(exam, &sample);
        if (kind == STAY_KINDS || !scope_has_sample(exam->scope, &sample))
            continue;
        uint32_t *count = map_slot(&samples_by_place, map_pair(sample.thread, sample.stack));
        *count = *count == NO_ID ? 1 : *count + 1;
        by_stack[kind][sample.stack] += sample.weight * exam->cpu.ns_per_weight;
    }
    for (size_t i = 0; i < samples_by_place.capacity; i++) {
        const MapSlot *place = &samples_by_place.slots[i];
        StackId stack = (StackId)place->key;
        double time = place->id * exam->cpu.ns_per_weight;
        if (!place->used || time < 0.9 * exam->diagnosis->elapsed ||
            waits_should_end_soon(exam, stack))
            continue;
        for (StayKind kind = STAYS_IN_WAIT; kind < STAY_KINDS; kind++)
            by_stack[kind][stack] = fmax(by_stack[kind][stack] - time, 0);
    }
    map_free(&samples_by_place);
}

static bool has_finding(Examination *exam, MethodId method)
{
    const char *name = rule_method_name(exam, method);
    for (size_t i = 0; i < exam->diagnosis->findings.count; i++)
        if (exam->diagnosis->findings.items[i].name &&
            strcmp(exam->diagnosis->findings.items[i].name, name) == 0)
            return true;
    return false;
}

static void report_stays(Examination *exam, StayKind kind, const double *by_stack)
{
    SiteCosts sites = sites_of_stacks(&exam->sites, by_stack);
    for (size_t i = 0; i < sites.count && rule_is_notable(exam, sites.items[i].weight); i++) {
        const SiteCost *site = &sites.items[i];
        /* Allocating and throwing take a thread into native code too. */
        if (kind == STAYS_OUTSIDE && has_finding(exam, site->method))
            continue;
        if (!exam->diagnosis->of_requests)
            waits_add_to_time(exam->diagnosis,
                              kind == STAYS_FOR_LOCK  ? PART_LOCK
                              : kind == STAYS_IN_WAIT ? PART_WAIT
                                                      : PART_OTHER,
                              site->weight);
        const char *call =
            waits_name_blocking_call(exam, sites_main_callee(&exam->sites, by_stack, site));
        TraceFinding *finding =
            rule_report(exam, (FindingSite){site->method, exam->trace->ranked, HOT_BY_WAITS},
                        site->weight, "%s%s",
                        kind == STAYS_FOR_LOCK  ? "waits for a lock"
                        : kind == STAYS_IN_WAIT ? "blocks a pool thread"
                                                : "blocks or runs native code",
                        kind == STAYS_FOR_LOCK ? "" : call);
        finding->detail =
            arena_printf(exam->arena, "On average, %.2f threads were there at any moment.",
                         site->weight / exam->diagnosis->elapsed);
        finding->evidence = (EvidenceQuery){"cost", {{"waits", ""}, {"callees", finding->name}}};
        if (kind == STAYS_FOR_LOCK) {
            finding->cause = "lock";
            finding->remedy = SHORTEN_THE_LOCK;
        } else if (kind == STAYS_OUTSIDE) {
            finding->cause = "unknown";
            finding->remedy = "To tell which of the two it is, record with `clrlens collect`.";
        }
    }
    ARRAY_FREE(sites);
}

/* The runtime's sampler is right about the stacks of threads that stand still. */
void rules_sampled_waits(Examination *exam)
{
    const Measure *measure = exam->trace->ranked;
    if (measure->kind != MEASURE_THREAD_TIME || measure->aggregated ||
        isnan(exam->cpu.ns_per_weight))
        return;
    double *by_stack[STAY_KINDS];
    for (StayKind kind = 0; kind < STAY_KINDS; kind++)
        by_stack[kind] = xcalloc(exam->trace->stacks.nodes.count, sizeof(double));
    add_up_stays(exam, by_stack);
    for (StayKind kind = 0; kind < STAY_KINDS; kind++) {
        report_stays(exam, kind, by_stack[kind]);
        free(by_stack[kind]);
    }
}
