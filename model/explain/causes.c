#include "model/explain/causes.h"

#include <math.h>

#include "model/explain/callees.h"
#include "model/explain/pause_causes.h"
#include "model/runtime/gc_figures.h"
#include "model/trace/frame_roles.h"

/* The part of a change that a method must have to be named for all of it. */
#define MOST 0.75
/* The most that these can explain: an exception through a deep stack while it is traced, and the
 * gap between two kinds of optimised code. */
#define LONGEST_THROW_NS 100e3
#define MOST_BETWEEN_OPTIMISED 10

Why why_of(Ground ground)
{
    static const Why whys[GROUND_COUNT] = {
        [GROUND_TIER] = WHY_TIER,           [GROUND_LOST_R2R] = WHY_TIER,
        [GROUND_PROFILE] = WHY_PROFILE,     [GROUND_ADDED] = WHY_NEW,
        [GROUND_NEWLY_CALLED] = WHY_NEW,    [GROUND_INLINING] = WHY_NEW,
        [GROUND_TRIPS] = WHY_WORK,          [GROUND_EDITED] = WHY_WORK,
        [GROUND_SAME_CODE] = WHY_WORK,      [GROUND_CALLS_MORE] = WHY_WORK,
        [GROUND_LIBRARY] = WHY_WORK,        [GROUND_SPREAD] = WHY_UNKNOWN,
        [GROUND_UNPLACED] = WHY_UNKNOWN,    [GROUND_UNRECORDED] = WHY_UNKNOWN,
        [GROUND_NOT_MANAGED] = WHY_UNKNOWN, [GROUND_ALLOCATES] = WHY_GC,
        [GROUND_COLLECTS] = WHY_GC,         [GROUND_THROWS] = WHY_EXCEPTIONS,
        [GROUND_COMPILES] = WHY_JIT,        [GROUND_LOCK] = WHY_LOCK,
        [GROUND_BLOCKED] = WHY_BLOCKED,     [GROUND_CALL] = WHY_AWAIT,
        [GROUND_AWAIT] = WHY_AWAIT,         [GROUND_UNSEEN] = WHY_AWAIT};
    return whys[ground];
}

const char *why_name(Why why)
{
    static const char *const names[] = {"tier",    "profile",    "work", "new",   "gc",     "lock",
                                        "blocked", "exceptions", "jit",  "await", "unknown"};
    return names[why];
}

const char *confidence_level(Confidence confidence)
{
    static const char *const levels[] = {[POSSIBLE] = "low", [LIKELY] = "medium", [SURE] = "high"};
    return levels[confidence];
}

const char *confidence_name(Confidence confidence)
{
    static const char *const names[] = {"possible", "likely", "sure"};
    return names[confidence];
}

static MethodChange concluded(MethodChange change, Ground ground, Confidence confidence)
{
    change.ground = ground;
    change.confidence = confidence;
    return change;
}

static void narrow(CostSelection *selection, CostSelection to)
{
    ARRAY_FREE(*selection);
    *selection = to;
}

/* The part of the selection's change that the costs with some key have. */
static double part_with_key(const CostTable *table, const CostSelection *selection, CostKey key,
                            uint32_t argument)
{
    double part = 0;
    for (size_t i = 0; i < selection->count; i++)
        if (key(table, selected(table, selection, i), argument) != NO_ID)
            part += cost_change(table, selected(table, selection, i));
    return part / selection_change(table, selection);
}

/* The innermost of the user's methods that has most of the change at or below it. Where that is
 * the host, one of several new callees may still have a row of its own. */
static CandidateId find_method(const CostTable *table, CostSelection *selection, CandidateId host,
                               int sign)
{
    double whole = fabs(selection_change(table, selection));
    MethodTotals totals = selection_totals(table, selection, host, MOST * whole);
    CandidateId found = NO_ID;
    for (size_t i = 0; i < totals.count && found == NO_ID; i++)
        if (table_method(table, totals.items[i].method)->is_own &&
            sign * amount_change(&table->work, &totals.items[i].amount) > 0)
            found = totals.items[i].method;
    ARRAY_FREE(totals);
    if (found != NO_ID && found != host)
        return found;
    Leader owner = selection_leader(table, selection, sign, cost_key_owner, 0);
    if (owner.key == host || owner.part < 0.5 || !table_method(table, host)->is_own)
        return host;
    narrow(selection, selection_where(table, selection, cost_key_owner, 0, owner.key));
    return owner.key;
}

/* A helper that grew under one caller, and not under its others, is called more by that one.
 * Where the others have too little time to tell, it notes the caller as the main one. */
static CandidateId find_busier_caller(const CostTable *table, MethodChange *change)
{
    enum { MOST_LEVELS = 8 };
    const Work *work = &table->work;
    unsigned kinds =
        SPENT_BIT(change->spent) & SPENT_RUNNING ? SPENT_RUNNING : SPENT_BIT(change->spent);
    CostSelection all = selection_of_kinds(table, kinds);
    narrow(&all, selection_where(table, &all, cost_key_below, change->method, change->method));
    int heavy = heavy_side(change->sign);
    CandidateId found = NO_ID;
    CandidateId callee = change->method;
    for (int level = 0; level < MOST_LEVELS && found == NO_ID; level++) {
        Leader caller = selection_leader(table, &all, change->sign, cost_key_caller, callee);
        if (caller.part < MOST)
            break;
        Amount under = {0};
        Amount others = {0};
        for (size_t i = 0; i < all.count; i++) {
            const MethodCost *cost = selected(table, &all, i);
            CandidateId other = cost_key_caller(table, cost, callee);
            /* Where a frame was inlined, one chain of calls looks like two. */
            if (other == caller.key)
                amount_add_cost(&under, cost, 1);
            else if (cost_key_below(table, cost, caller.key) == NO_ID &&
                     !candidates_call(&table->candidates, other, caller.key) &&
                     !candidates_call(&table->candidates, caller.key, other))
                amount_add_cost(&others, cost, 1);
        }
        /* The others must have grown by less than half as much, in the logarithm. */
        double shrinking =
            sqrt(amount_per_unit(work, &under, !heavy) / amount_per_unit(work, &under, heavy));
        if (amount_per_unit(work, &others, heavy) > amount_per_unit(work, &others, !heavy) / 4 &&
            noise_counts_rule_out(work, &others, (Excess){-change->sign, .factor = shrinking},
                                  BENCH_ALPHA))
            found = caller.key;
        else if (others.sides[heavy].sum > 0 && change->main_caller == NO_ID)
            change->main_caller = caller.key;
        narrow(&all, selection_where(table, &all, cost_key_caller, callee, caller.key));
        callee = caller.key;
    }
    ARRAY_FREE(all);
    return found;
}

static bool move_to_busier_caller(const CostTable *table, MethodChange *change)
{
    CandidateId caller = find_busier_caller(table, change);
    if (caller == NO_ID)
        return false;
    change->main_caller = NO_ID;
    change->helper = change->method;
    change->method = change->host = caller;
    change->inner = change->inner == change->helper ? NO_ID : change->inner;
    return true;
}

/* Unoptimised code also calls what the other side's code had inlined. */
static uint32_t key_other_tier(const CostTable *table, const MethodCost *cost, uint32_t heavy)
{
    if (cost->spent != SPENT_CPU || cost->leaf == NO_ID || !code_kind_rank(cost->kind))
        return NO_ID;
    const CandidateMethod *leaf = table_method(table, cost->leaf);
    const Presence *sides = leaf->sides;
    int sign = heavy == SIDE_SUBJECT ? 1 : -1;
    bool is_under_it = leaf->is_own
                           ? sides[!heavy].exists && cost->host != NO_ID &&
                                 code_changes_tier_explains(table_method(table, cost->host), sign)
                           : true;
    bool was_inlined = is_under_it && !code_kind_may_inline(sides[heavy].ran_as) &&
                       sides[!heavy].self < sides[heavy].self / 4;
    return code_changes_tier_explains(leaf, sign) || was_inlined ? cost->leaf : NO_ID;
}

static uint32_t key_of_changed_tier(const CostTable *table, const MethodCost *cost, uint32_t heavy)
{
    return key_other_tier(table, cost, heavy) != NO_ID && table_method(table, cost->leaf)->tier
               ? cost->leaf
               : NO_ID;
}

/* A tier explains only the time in the code whose tier changed. */
static bool find_other_tier(const CostTable *table, CostSelection *selection, MethodChange *change)
{
    uint32_t heavy = (uint32_t)heavy_side(change->sign);
    if (!(part_with_key(table, selection, key_other_tier, heavy) >= 0.5))
        return false;
    const CandidateMethod *host = table_method(table, change->host);
    CandidateId id =
        selection_leader(table, selection, change->sign, key_of_changed_tier, heavy).key;
    if (code_changes_tier_explains(host, change->sign) && host->sides[!heavy].self > 0)
        id = change->host;
    if (id == NO_ID)
        return false;
    const Presence *sides = table_method(table, id)->sides;
    if (code_kind_may_inline(sides[heavy].ran_as) && sides[!heavy].self > 0 &&
        sides[heavy].self > MOST_BETWEEN_OPTIMISED * sides[!heavy].self)
        return false;
    CostSelection covered = {0};
    for (size_t i = 0; i < selection->count; i++) {
        const MethodCost *cost = selected(table, selection, i);
        /* The light side has the same work inlined into the host. */
        if (key_other_tier(table, cost, heavy) != NO_ID ||
            (cost->leaf == change->host && sides[!heavy].total == 0))
            ARRAY_PUSH(covered, selection->items[i]);
    }
    narrow(selection, covered);
    change->method = id;
    change->inner = NO_ID;
    *change = concluded(*change, GROUND_TIER, SURE);
    return true;
}

static MethodChange judge_same_method(const CostTable *table, MethodChange change)
{
    const CandidateMethod *method = table_method(table, change.method);
    if (code_changes_other_il(method))
        return concluded(change, GROUND_EDITED, LIKELY);
    if (method->profile == PROFILE_TRIPS)
        return concluded(change, GROUND_TRIPS, SURE);
    bool is_known = method->sides[SIDE_BASE].best_kind != CODE_UNKNOWN &&
                    method->sides[SIDE_SUBJECT].best_kind != CODE_UNKNOWN;
    if (move_to_busier_caller(table, &change))
        return concluded(change, GROUND_CALLS_MORE, LIKELY);
    if (method->kind != METHOD_MANAGED || !is_known)
        return concluded(change,
                         method->kind == METHOD_MANAGED ? GROUND_UNRECORDED : GROUND_NOT_MANAGED,
                         POSSIBLE);
    return concluded(change, GROUND_SAME_CODE, LIKELY);
}

static uint32_t key_of_native_time(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->spent == SPENT_CPU && !code_kind_rank(cost->kind) ? 0 : NO_ID;
}

/* The host calls the method on one side only. */
static MethodChange judge_new_call(const CostTable *table, const CostSelection *selection,
                                   MethodChange change)
{
    int heavy = heavy_side(change.sign);
    const CandidateMethod *method = table_method(table, change.method);
    const CandidateMethod *host = table_method(table, change.host);
    change.call = candidates_call(&table->candidates, change.host, change.method);
    if (callees_lost_inlining(change.call, heavy))
        return concluded(change, GROUND_INLINING, SURE);
    if (!method->sides[!heavy].exists)
        return concluded(change, GROUND_ADDED,
                         table->candidates.lists_all_methods[!heavy] &&
                                 method->kind == METHOD_MANAGED
                             ? SURE
                             : POSSIBLE);
    if (code_changes_other_il(method) || code_changes_profile_explains(method, change.sign))
        return code_changes_other_il(method) ? concluded(change, GROUND_EDITED, LIKELY)
                                             : concluded(change, GROUND_PROFILE, LIKELY);
    if (move_to_busier_caller(table, &change))
        return concluded(change, GROUND_CALLS_MORE, LIKELY);
    if (code_changes_other_il(host))
        return concluded(change, GROUND_NEWLY_CALLED, LIKELY);
    /* No inlining saves time in system calls. */
    if (part_with_key(table, selection, key_of_native_time, 0) > 0.5)
        return judge_same_method(table, change);
    /* Its time must have been in the host, whose code cannot have kept its size. */
    double shift = code_changes_size_shift(host);
    if (code_kind_may_inline(host->sides[!heavy].best_kind) && shift != 0 &&
        (!change.call || change.call->is_direct) && host->sides[!heavy].self > 0 &&
        !(change.call && change.call->refused[!heavy] && !change.call->inlined[!heavy]))
        return concluded(change, GROUND_INLINING, isnan(shift) ? POSSIBLE : LIKELY);
    return judge_same_method(table, change);
}

static uint32_t key_unplaced(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->is_unplaced ? 0 : NO_ID;
}

static uint32_t key_owned_by(const CostTable *table, const MethodCost *cost, CandidateId method)
{
    return cost->owner == method ? method : NO_ID;
}

static MethodChange judge_cpu(const CostTable *table, CostSelection *selection, MethodChange change)
{
    if (part_with_key(table, selection, key_unplaced, 0) > 0.5)
        return concluded(change, GROUND_UNPLACED, POSSIBLE);
    const CandidateMethod *method = table_method(table, change.method);
    if (!method->is_own)
        return concluded(change, GROUND_LIBRARY, POSSIBLE);
    if (change.method != change.host)
        return judge_new_call(table, selection, change);
    if (code_changes_profile_explains(method, change.sign))
        return concluded(change, GROUND_PROFILE, LIKELY);
    if (!method->sides[!heavy_side(change.sign)].exists)
        return judge_new_call(table, selection, change);
    if (part_with_key(table, selection, key_owned_by, change.method) < 0.5 &&
        !code_changes_other_il(method))
        return concluded(change, GROUND_SPREAD, POSSIBLE);
    Leader leaf = selection_leader(table, selection, change.sign, cost_key_leaf, 0);
    if (leaf.key == change.method && leaf.part >= 0.5 && method->profile != PROFILE_TRIPS &&
        callees_find_hidden(table, &change))
        return change;
    return judge_same_method(table, change);
}

/* The bytes or exceptions at and below the method. */
static CostSelection counted_in(const CostTable *table, CandidateId method, Spent counted)
{
    CostSelection selection = selection_of_kinds(table, SPENT_BIT(counted));
    narrow(&selection, selection_where(table, &selection, cost_key_below, method, method));
    return selection;
}

static bool count_doubled(const CostTable *table, const MethodChange *change, Spent counted,
                          double *added)
{
    CostSelection selection = counted_in(table, change->method, counted);
    Amount amount = selection_amount(table, &selection);
    ARRAY_FREE(selection);
    *added = fabs(amount_change(&table->work, &amount));
    return noise_rules_out(&table->work, &amount, (Excess){change->sign, .factor = 2});
}

/* Older runtimes throw in native code, and all of them allocate and clear memory there. No frame
 * names that work, so the counts of exceptions and bytes have to. */
static Spent find_main_kind(const CostTable *table, const CostSelection *selection,
                            const MethodChange *change)
{
    Spent spent = (Spent)selection_leader(table, selection, change->sign, cost_key_spent, 0).key;
    double added = 0;
    if (spent == SPENT_BLOCKED && LOCK_WEIGHT * change->sign * change->by_kind[SPENT_LOCK] >
                                      change->sign * change->by_kind[spent])
        return SPENT_LOCK;
    if (spent != SPENT_CPU || !table_method(table, change->method)->is_own)
        return spent < COUNTED_BYTES ? spent : SPENT_CPU;
    if (count_doubled(table, change, COUNTED_THROWS, &added) &&
        fabs(selection_change(table, selection)) <= added * LONGEST_THROW_NS)
        return SPENT_THROWING;
    CostSelection pauses = selection_where(table, selection, cost_key_spent, 0, SPENT_GC);
    double paused = change->sign * selection_change(table, &pauses);
    ARRAY_FREE(pauses);
    if (!(paused > 0) || !count_doubled(table, change, COUNTED_BYTES, &added))
        return SPENT_CPU;
    /* System calls and reflection are native too, so the bytes have to account for the time. */
    double whole = fabs(selection_change(table, selection));
    double native = whole * part_with_key(table, selection, key_of_native_time, 0);
    return paused + fmin(native, added * GC_MOST_NS_FOR_A_BYTE) > whole / 2 ? SPENT_GC : SPENT_CPU;
}

static void count_events(const CostTable *table, const CostSelection *selection,
                         MethodChange *change)
{
    CostSelection events = selection_where(table, selection, cost_key_spent, 0, change->spent);
    Leader label = selection_leader(table, &events, change->sign, cost_key_label, 0);
    bool by_counts =
        change->spent == SPENT_THROWING || (change->spent == SPENT_GC && label.part < 0.5);
    if (by_counts) {
        narrow(&events, counted_in(table, change->method,
                                   change->spent == SPENT_GC ? COUNTED_BYTES : COUNTED_THROWS));
        label = selection_leader(table, &events, change->sign, cost_key_label, 0);
    }
    change->label = label.part >= 0.5 ? label.key : 0;
    for (size_t i = 0; i < events.count; i++) {
        const MethodCost *cost = selected(table, &events, i);
        if (cost->label || by_counts)
            change->counts[cost->side] +=
                work_per_unit(&table->work, cost->side, by_counts ? cost->sum : cost->events);
    }
    ARRAY_FREE(events);
}

uint32_t causes_key_lost_r2r(const CostTable *table, const MethodCost *cost, uint32_t heavy)
{
    const Trace *trace = table_run(table, cost)->input->trace;
    CandidateId id =
        cost->spent == SPENT_JIT && cost->label
            ? candidates_find(&table->candidates, names_slice(trace->names, cost->label))
            : NO_ID;
    return id != NO_ID && code_changes_lost_precompiled(table_method(table, id), (int)heavy)
               ? id
               : NO_ID;
}

static MethodChange judge_unseen(const CostTable *table, const CostSelection *selection,
                                 MethodChange change)
{
    Leader resumed = selection_leader(table, selection, change.sign, cost_key_owner, 0);
    change.method = resumed.part >= MOST ? resumed.key : change.host;
    change.inner = NO_ID;
    return concluded(change, GROUND_UNSEEN, POSSIBLE);
}

static MethodChange judge_kind(const CostTable *table, CostSelection *selection,
                               MethodChange change)
{
    const Trace *trace = table->work.runs.items[0].input->trace;
    uint32_t heavy = (uint32_t)heavy_side(change.sign);
    switch (change.spent) {
    case SPENT_GC:
        if (slice_is(names_slice(trace->names, change.label), INDUCED_COLLECTION))
            return concluded(change, GROUND_COLLECTS, SURE);
        move_to_busier_caller(table, &change);
        return concluded(change, GROUND_ALLOCATES,
                         change.counts[heavy] > 2 * change.counts[!heavy] ? SURE
                         : change.counts[heavy] > 0                       ? POSSIBLE
                                                                          : LIKELY);
    case SPENT_THROWING:
        return concluded(change, GROUND_THROWS, change.counts[heavy] > 0 ? SURE : LIKELY);
    case SPENT_JIT:
        return concluded(change,
                         part_with_key(table, selection, causes_key_lost_r2r, heavy) >= 0.5
                             ? GROUND_LOST_R2R
                             : GROUND_COMPILES,
                         SURE);
    case SPENT_LOCK:
        return concluded(change, GROUND_LOCK, change.counts[heavy] > 0 ? SURE : LIKELY);
    case SPENT_BLOCKED:
        move_to_busier_caller(table, &change);
        return concluded(change, GROUND_BLOCKED,
                         change.label || trace->own_sampler ? SURE : LIKELY);
    case SPENT_CALL:
    case SPENT_AWAIT:
        move_to_busier_caller(table, &change);
        return concluded(change, change.spent == SPENT_CALL ? GROUND_CALL : GROUND_AWAIT,
                         table->work.overlaps ? SURE : LIKELY);
    case SPENT_UNSEEN:
        return judge_unseen(table, selection, change);
    default:
        return judge_cpu(table, selection, change);
    }
}

static void note_amounts(const CostTable *table, const CostSelection *selection,
                         MethodChange *change)
{
    double outside = 0;
    change->amounts[SIDE_BASE] = change->amounts[SIDE_SUBJECT] = 0;
    memset(change->by_kind, 0, sizeof change->by_kind);
    for (size_t i = 0; i < selection->count; i++) {
        const MethodCost *cost = selected(table, selection, i);
        change->amounts[cost->side] += work_per_unit(&table->work, cost->side, cost->sum);
        change->by_kind[cost->spent] += cost_change(table, cost);
        outside += cost->is_outside ? cost_change(table, cost) : 0;
    }
    /* Unseen time can be below zero, by the error of the samples that were taken from it. */
    for (int side = 0; side < SIDE_COUNT; side++)
        change->amounts[side] = fmax(change->amounts[side], 0);
    change->is_outside = outside / change_of(change) > MOST;
}

/* A new method is tested together with its caller, from which it may have taken its time. If it
 * took next to none, the row is its own. */
static void leave_out_caller(const CostTable *table, CostSelection *selection, CandidateId method)
{
    CostSelection own = selection_where(table, selection, cost_key_below, method, method);
    if (fabs(selection_change(table, &own) / selection_change(table, selection) - 1) < 0.1)
        narrow(selection, own);
    else
        ARRAY_FREE(own);
}

MethodChange causes_judge(const CostTable *table, CostSelection *selection, CandidateId host,
                          int sign)
{
    MethodChange change = {host, host, NO_ID, NO_ID, NO_ID, .sign = sign};
    if (!find_other_tier(table, selection, &change)) {
        if (!table_method(table, host)->is_placeholder)
            change.method = find_method(table, selection, host, sign);
        Leader leaf = selection_leader(table, selection, sign, cost_key_leaf, 0);
        if (leaf.key != change.method && leaf.part >= 0.25 &&
            table_method(table, leaf.key)->kind != METHOD_MARKER &&
            !frame_is_il_stub(slice_of(table_method(table, leaf.key)->name)))
            change.inner = leaf.key;
        note_amounts(table, selection, &change);
        change.spent = find_main_kind(table, selection, &change);
        count_events(table, selection, &change);
        change = judge_kind(table, selection, change);
        if (change.method != host &&
            !table_method(table, change.method)->sides[!heavy_side(sign)].exists)
            leave_out_caller(table, selection, change.method);
    }
    note_amounts(table, selection, &change);
    return change;
}
