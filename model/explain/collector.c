#include "model/explain/collector.h"

#include <math.h>

/* A long wait of a program that does one thing at a time is no single chance event: it counts as
 * one observation for each such part of the recording that it lasts. */
enum { PARTS_OF_A_RECORDING = 64 };

bool collector_is_recorded(const Collector *collector, Topic topic)
{
    return collector->recorded >> topic & 1;
}

void collector_add_cost(Collector *collector, const Piece *piece, double weight)
{
    const Run *run = collector->run;
    CostTable *table = collector->table;
    const Request *request =
        piece->request == NO_ID ? NULL : &run->requests.list.items[piece->request];
    bool is_outside = collector->work->overlaps && collector->work->is_timed && !request &&
                      piece->spent != SPENT_GC;
    weight *= request ? run_request_weight(run, request) : 1;
    if (weight <= 0 || collector->is_surveying)
        return;
    uint32_t key[] = {piece->stack, piece->spent, piece->label, is_outside};
    uint32_t *id = map_slot(&collector->by_key, map_hash_bytes(key, sizeof key, 0));
    if (*id == NO_ID) {
        *id = (uint32_t)table->costs.count;
        ARRAY_PUSH(table->costs, (MethodCost){(uint32_t)(run - collector->work->runs.items),
                                              run->side, piece->stack, piece->spent, piece->label,
                                              .is_outside = is_outside});
    }
    MethodCost *cost = &table->costs.items[*id];
    MethodId library = collector->owners.stacks[piece->stack].library;
    if (!cost->library && library != NO_ID && collector->work->overlaps &&
        (SPENT_BIT(piece->spent) & SPENT_RUNNING))
        cost->library = stack_facts_library_name(collector->trace, library);
    cost->sum += weight * piece->amount;
    cost->variance += weight * weight * fabs(piece->amount) * piece->lump;
    cost->events += weight;
    size_t first = run_slot_at(run, request ? request->start : piece->from);
    size_t last = request || piece->spent == SPENT_GC ? first : run_slot_at(run, piece->to);
    for (size_t slot = first; slot <= last; slot++)
        cost->by_slot[slot] += (float)(weight * piece->amount / (double)(last - first + 1));
}

void collector_add_time(Collector *collector, Piece piece)
{
    const StackFacts *facts = &collector->owners.stacks[piece.stack];
    const Run *run = collector->run;
    double longest = (double)(run->window.to - run->window.from) / PARTS_OF_A_RECORDING;
    double weight = 1;
    if (collector->idle && longest > 0 && run->ns_per_weight > 0)
        piece.lump = fmin(piece.lump, longest);
    if (piece.request != NO_ID && piece.spent != SPENT_QUEUE)
        collector->unseen[piece.request] -= piece.amount;
    bool is_blocked = piece.spent == SPENT_BLOCKED || piece.spent == SPENT_AWAIT;
    if (collector->idle && !(collector->work->unit == PER_SECOND && is_blocked && facts->on_pool)) {
        ThreadSpan span = {piece.thread, piece.from, piece.to, piece.amount,
                           !is_blocked                  ? THREAD_ACTIVE
                           : piece.spent == SPENT_AWAIT ? THREAD_AWAITS
                           : facts->in_reported_wait    ? THREAD_WAITS_FOR_OTHERS
                                                        : THREAD_BLOCKED};
        if (collector->is_surveying)
            idle_time_note(collector->idle, &span);
        else if (is_blocked)
            weight = idle_time_share(collector->idle, &span);
    }
    /* Other threads hold up no request by waiting. */
    if (collector->idle || piece.request != NO_ID || facts->on_pool ||
        (SPENT_BIT(piece.spent) & SPENT_RUNNING))
        collector_add_cost(collector, &piece, weight);
}

uint32_t collector_request_of(const Collector *collector, const Measure *measure,
                              const SampleCursor *sample)
{
    return collector->work->overlaps ? owners_of_sample(&collector->owners, measure, sample)
                                     : NO_ID;
}

NameId collector_route_of(const Collector *collector, uint32_t request)
{
    const Requests *requests = &collector->run->requests;
    return request == NO_ID
               ? 0
               : names_intern(
                     collector->trace->names,
                     slice_of(requests->routes.items[requests->list.items[request].route]));
}
