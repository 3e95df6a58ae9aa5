#include "model/explain/placing.h"

static bool is_in_stacks(const MethodCost *cost)
{
    return cost->spent < SPENT_UNSEEN;
}

static bool is_named(const CandidateMethod *method)
{
    return method->kind == METHOD_MANAGED || method->kind == METHOD_NATIVE;
}

/* A native program, or one that is all framework, has no code that is known as the user's. */
static void make_sure_of_own_code(CostTable *table)
{
    for (size_t i = 0; i < table->costs.count && work_is_kept(i, table->costs.count); i++) {
        const MethodCost *cost = &table->costs.items[i];
        FOR_EACH_FRAME(at, table, cost)
        if (table_method(table, run_candidate_at(table_run(table, cost), at))->is_own)
            return;
    }
    for (size_t id = 0; id < table->candidates.list.count; id++)
        table_method(table, (CandidateId)id)->is_own =
            is_named(table_method(table, (CandidateId)id));
}

/* The continuations of a request's last await run in one stack, so the outermost method of the
 * user's there is the one that awaited. */
static CandidateId last_to_resume(const CostTable *table, const MethodCost *cost)
{
    const Run *run = table_run(table, cost);
    const StackNode *nodes = run->input->trace->stacks.nodes.items;
    CandidateId found = NO_ID;
    for (StackId at = cost->stack; at != EMPTY_STACK; at = nodes[at].caller)
        if (table->callers[cost->run][at] == EMPTY_STACK && nodes[at].caller != EMPTY_STACK &&
            table_method(table, run_candidate_at(run, at))->is_own)
            found = run_candidate_at(run, at);
    return found;
}

static void find_owner(CostTable *table, MethodCost *cost)
{
    const Run *run = table_run(table, cost);
    cost->leaf = cost->owner = cost->host = NO_ID;
    cost->kind = cost->stack ? run_kind_at(run, cost->stack) : CODE_UNKNOWN;
    if (cost->spent == SPENT_UNSEEN) {
        cost->owner = last_to_resume(table, cost);
        return;
    }
    if (cost->stack == EMPTY_STACK)
        return;
    CandidateId innermost = run_candidate_at(run, cost->stack);
    cost->is_unplaced = table_method(table, innermost)->kind == METHOD_MARKER;
    FOR_EACH_FRAME(at, table, cost)
    {
        CandidateId id = run_candidate_at(run, at);
        if (cost->is_unplaced || cost->owner != NO_ID)
            break;
        if (cost->leaf == NO_ID && table_method(table, id)->kind == METHOD_MANAGED)
            cost->leaf = id;
        cost->owner = table_method(table, id)->is_own ? id : NO_ID;
    }
    cost->leaf = cost->leaf == NO_ID ? innermost : cost->leaf;
}

/* The start of an async method only runs its state machine, and comes and goes with inlining. */
static bool only_starts(const CostTable *table, CandidateId caller, CandidateId callee)
{
    return slice_ends(slice_of(table_method(table, callee)->name), " [state machine]") &&
           candidates_share_source(&table->candidates, caller, callee);
}

/* `seen` has, for each method, the last cost that counted towards its total. */
static void weigh_frames(CostTable *table, const MethodCost *cost, const MethodCost **seen)
{
    const Run *run = table_run(table, cost);
    double time = work_per_unit(&table->work, cost->side, cost->sum);
    CandidateId callee = NO_ID;
    StackId above_callee = EMPTY_STACK;
    FOR_EACH_FRAME(at, table, cost)
    {
        CandidateId id = run_candidate_at(run, at);
        CandidateMethod *method = table_method(table, id);
        method->sides[cost->side].total += seen[id] == cost ? 0 : time;
        seen[id] = cost;
        if (!method->is_own || (callee != NO_ID && only_starts(table, id, callee)))
            continue;
        if (callee != NO_ID && callee != id) {
            CandidateCall *call = candidates_add_call(&table->candidates, id, callee);
            call->time[cost->side] += time;
            call->is_direct |= at == above_callee;
            call->from_optimised[cost->side] |= code_kind_may_inline(run_kind_at(run, at));
        }
        callee = id;
        above_callee = table->callers[cost->run][at];
    }
}

typedef struct {
    CandidateId method;
    double by_kind[SIDE_COUNT][CODE_KIND_COUNT];
} KindTimes;

/* Warm-up code is several times slower, so it can have most of the time and little of the work.
 * A side with a quarter of its time in better code than the other side ever got ran as that. */
static void look_past_warm_up(Presence *sides, const KindTimes *times)
{
    if (code_kind_rank(sides[SIDE_BASE].ran_as) != code_kind_rank(sides[SIDE_SUBJECT].ran_as) ||
        code_kind_may_inline(sides[SIDE_BASE].ran_as))
        return;
    for (int side = 0; side < SIDE_COUNT; side++) {
        CodeKind best = sides[side].best_kind;
        const double *by_kind = times->by_kind[side];
        if (code_kind_rank(best) > code_kind_rank(sides[!side].best_kind) &&
            3 * by_kind[best] >= by_kind[sides[side].ran_as])
            sides[side].ran_as = best;
    }
}

static void find_kinds_that_ran(CostTable *table)
{
    ARRAY(KindTimes) times = {0};
    Map by_method = {0};
    for (size_t id = 0; id < table->candidates.list.count; id++)
        for (int side = 0; side < SIDE_COUNT; side++)
            table->candidates.list.items[id].sides[side].ran_as =
                table->candidates.list.items[id].sides[side].best_kind;
    for (size_t i = 0; i < table->costs.count && work_is_kept(i, table->costs.count); i++) {
        const MethodCost *cost = &table->costs.items[i];
        if (cost->spent != SPENT_CPU || cost->leaf == NO_ID || !code_kind_rank(cost->kind))
            continue;
        uint32_t *index = map_slot(&by_method, cost->leaf);
        if (*index >= times.count) {
            *index = (uint32_t)times.count;
            ARRAY_PUSH(times, (KindTimes){.method = cost->leaf});
        }
        Presence *presence = &table_method(table, cost->leaf)->sides[cost->side];
        double *by_kind = times.items[*index].by_kind[cost->side];
        presence->self += work_per_unit(&table->work, cost->side, cost->sum);
        by_kind[cost->kind] += cost->sum;
        if (by_kind[cost->kind] > by_kind[presence->ran_as])
            presence->ran_as = cost->kind;
    }
    for (size_t i = 0; i < times.count; i++)
        look_past_warm_up(table_method(table, times.items[i].method)->sides, &times.items[i]);
    map_free(&by_method);
    ARRAY_FREE(times);
}

/* Code before Tier-1 counts as warm-up if it was replaced later, or if the other side got further
 * and this one was still on its way. Code that lost its R2R form is more than that. */
static bool is_warming(const CostTable *table, const MethodCost *cost)
{
    const KindSet early =
        KIND_BIT(CODE_TIER0) | KIND_BIT(CODE_R2R) | KIND_BIT(CODE_OSR) | INSTRUMENTED_KINDS;
    if (cost->spent != SPENT_CPU || cost->leaf == NO_ID || !(KIND_BIT(cost->kind) & early))
        return false;
    const Presence *here = &table_method(table, cost->leaf)->sides[cost->side];
    const Presence *there = &table_method(table, cost->leaf)->sides[!cost->side];
    if ((there->kinds & PRECOMPILED_KINDS) && !(here->kinds & PRECOMPILED_KINDS))
        return false;
    return here->best_kind == CODE_TIER1 ||
           (table->candidates.is_tiering_up[cost->side] && (there->kinds & KIND_BIT(CODE_TIER1)));
}

/* Tier-0 code inlines nothing, so a frame under it during the warm-up does not show that the
 * method stays a call. */
static bool is_on_one_side(const CandidateCall *call)
{
    enum { SEVERAL_TIMES = 4 };
    int light = call->time[SIDE_BASE] < call->time[SIDE_SUBJECT] ? SIDE_BASE : SIDE_SUBJECT;
    return !call->from_optimised[light] && SEVERAL_TIMES * call->time[light] < call->time[!light];
}

/* A frame that comes or goes may only move time to or from its caller, as by inlining or a new
 * name. So the two are tested together. */
static CandidateId find_host(const CostTable *table, const MethodCost *cost)
{
    CandidateId host = cost->owner;
    FOR_EACH_FRAME(at, table, cost)
    {
        CandidateId id = run_candidate_at(table_run(table, cost), at);
        if (host == NO_ID || id == host || !table_method(table, id)->is_own ||
            only_starts(table, id, host))
            continue;
        const CandidateCall *call = candidates_call(&table->candidates, id, host);
        if (!call || !is_on_one_side(call))
            break;
        host = id;
    }
    return host;
}

static CandidateId find_placeholder(CostTable *table, const MethodCost *cost)
{
    if (cost->spent == SPENT_GC && cost->stack == EMPTY_STACK)
        return candidates_placeholder(&table->candidates, "[GC pauses]");
    NameId name = cost->spent == SPENT_UNSEEN || cost->spent == SPENT_CALL ? cost->label
                  : cost->is_unplaced                                      ? 0
                                                                           : cost->library;
    return name ? candidates_placeholder(&table->candidates,
                                         trace_text(table_run(table, cost)->input->trace, name))
                : NO_ID;
}

void placing_find_methods(CostTable *table)
{
    make_sure_of_own_code(table);
    MethodCost *costs = table->costs.items;
    for (size_t i = 0; i < table->costs.count && work_is_kept(i, table->costs.count); i++)
        find_owner(table, &costs[i]);
    const MethodCost **seen =
        (const MethodCost **)xcalloc(table->candidates.list.count + 1, sizeof *seen);
    for (size_t i = 0; i < table->costs.count && work_is_kept(i, table->costs.count); i++)
        if (is_in_stacks(&costs[i]))
            weigh_frames(table, &costs[i], seen);
    free((void *)seen);
    find_kinds_that_ran(table);
    for (size_t i = 0; i < table->costs.count && work_is_kept(i, table->costs.count); i++) {
        costs[i].is_warming = is_warming(table, &costs[i]);
        if (is_in_stacks(&costs[i]))
            costs[i].host = find_host(table, &costs[i]);
        if (costs[i].host == NO_ID)
            costs[i].host = find_placeholder(table, &costs[i]);
    }
}
