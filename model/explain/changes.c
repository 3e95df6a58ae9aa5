#include "model/explain/changes.h"

#include <math.h>

#include "model/core/sort.h"

enum { MOST_SPREAD_ROWS = 4, MOST_ROWS_OF_A_HOST = 8 };
/* Code before Tier-1 is taken to be up to this many times slower. */
#define WARM_UP_FACTOR 10.0
/* With less of all running time, the other methods cannot show how fast the machine was. */
#define LEAST_REFERENCE 0.1

/* Running, compiling, holding a thread and awaiting are searched one after the other. */
typedef struct {
    CostTable *table;
    const Work *work;
    const ChangeRules *rules;
    FoundChanges *found;
    unsigned kinds;
    double least; /* the smallest change that matters */
    double clear; /* below this, a method must also have doubled or halved */
    Amount all;
    CostSelection queued; /* for a CPU */
    Amount reference;     /* of the costs that are not known to have changed */
} ChangeSearch;

typedef struct {
    CandidateId host;
    CostSelection costs;
    double change;
} HostGroup;

typedef ARRAY(HostGroup) HostGroups;

static int sign_of(double change)
{
    return change < 0 ? -1 : 1;
}

static void add_costs(Amount *amount, const CostTable *table, const CostSelection *costs,
                      double sign)
{
    for (size_t i = 0; i < costs->count; i++) {
        const MethodCost *cost = selected(table, costs, i);
        amount->sides[cost->side].sum += sign * cost->sum;
        amount->sides[cost->side].variance += sign * cost->variance;
    }
}

/* How much of a change in waiting the queue for a CPU could account for. More waits are more than
 * longer ones, but for contentions, which the queue multiplies. */
static double queueing_in(const ChangeSearch *search, const CostSelection *costs, int sign)
{
    const CostTable *table = search->table;
    int heavy = heavy_side(sign);
    double events[SIDE_COUNT] = {0};
    Spent spent = (Spent)selection_leader(table, costs, sign, cost_key_spent, 0).key;
    NameId route = 0;
    for (size_t i = 0; i < costs->count; i++) {
        const MethodCost *cost = selected(table, costs, i);
        events[cost->side] += work_per_unit(search->work, cost->side, cost->events);
        route = cost->spent == SPENT_UNSEEN ? cost->label : route;
    }
    if (spent != SPENT_LOCK && spent != SPENT_UNSEEN && events[heavy] > 2 * events[!heavy])
        return 0;
    double margin = fmax(sign * selection_change(table, &search->queued), 0);
    if (!route)
        return margin;
    /* A route's unseen time holds its own queueing, and work that was not tied to its requests. */
    double of_route = 0;
    for (size_t i = 0; i < search->queued.count; i++) {
        const MethodCost *cost = selected(table, &search->queued, i);
        of_route +=
            cost->label == route && cost->side == heavy ? fabs(cost_change(table, cost)) : 0;
    }
    double untied = 0;
    for (const MethodCost *cost = table->costs.items; cost < ARRAY_END(table->costs); cost++)
        untied += cost->has_row && cost->is_outside ? sign * cost_change(table, cost) : 0;
    return fmax(margin, of_route + fmax(untied, 0));
}

/* Every wait grows when threads have to queue for a CPU. Without the scheduler's figures, that may
 * be as much as the wait itself. */
static Excess excess_needed(const ChangeSearch *search, const CostSelection *costs, int sign)
{
    const Work *work = search->work;
    Excess excess = {sign, .factor = search->rules->allowance};
    if (search->kinds == SPENT_RUNNING)
        excess.factor = work_has_unit(work) ? excess.factor : 1 + search->rules->threshold;
    else if (work->overlaps && work->runs.items[0].input->trace->own_sampler)
        excess.margin = queueing_in(search, costs, sign);
    else if (!work->is_replicated && !work->timing)
        excess.factor = fmax(excess.factor, MACHINE_FACTOR);
    return excess;
}

/* The amount as it would be if the heavy side were as far through its warm-up as the other. */
static Amount amount_when_warm(const ChangeSearch *search, const CostSelection *costs, int sign)
{
    double sums[SIDE_COUNT] = {0};
    double warming[SIDE_COUNT] = {0};
    for (size_t i = 0; i < costs->count; i++) {
        const MethodCost *cost = selected(search->table, costs, i);
        sums[cost->side] += cost->sum;
        warming[cost->side] += cost->is_warming ? cost->sum : 0;
    }
    int heavy = heavy_side(sign);
    double usual = sums[!heavy] > 0 ? warming[!heavy] / sums[!heavy] : 0;
    double extra = warming[heavy] > 0 ? fmax(1 - usual * sums[heavy] / warming[heavy], 0) : 0;
    Amount amount = {0};
    for (size_t i = 0; i < costs->count; i++) {
        const MethodCost *cost = selected(search->table, costs, i);
        amount_add_cost(&amount, cost,
                        cost->side == heavy && cost->is_warming ? 1 - extra + extra / WARM_UP_FACTOR
                                                                : 1);
    }
    /* Unseen time can be below zero, by the error of the samples that were taken from it. */
    for (int side = 0; side < SIDE_COUNT; side++)
        if (amount.sides[side].sum < 0)
            amount.sides[side] = (SideAmount){0};
    return amount;
}

static bool exceeds_noise(const ChangeSearch *search, const CostSelection *costs)
{
    double change = selection_change(search->table, costs);
    if (!(fabs(change) >= search->least) || change == 0)
        return false;
    Amount amount = amount_when_warm(search, costs, sign_of(change));
    Excess excess = excess_needed(search, costs, sign_of(change));
    /* A busy machine makes compilations longer, but no more. */
    int heavy = heavy_side(sign_of(change));
    if (search->kinds == SPENT_BIT(SPENT_JIT) &&
        work_per_unit(search->work, heavy, amount.sides[heavy].events) <=
            search->rules->allowance *
                work_per_unit(search->work, !heavy, amount.sides[!heavy].events))
        return false;
    if (fabs(change) < search->clear)
        excess.factor = fmax(excess.factor, MACHINE_FACTOR);
    return sign_of(change) * amount_change(search->work, &amount) > 0 &&
           noise_rules_out(search->work, &amount, excess);
}

/* The costs, and all others that their owners have under other callers. */
static CostSelection with_owners_others(const ChangeSearch *search, const CostSelection *costs)
{
    const CostTable *table = search->table;
    CostSelection wider = {0};
    Map owners = {0};
    for (size_t i = 0; i < costs->count; i++) {
        if (selected(table, costs, i)->owner == NO_ID)
            ARRAY_PUSH(wider, costs->items[i]);
        else
            map_put(&owners, selected(table, costs, i)->owner, true);
    }
    CostSelection all = selection_of_kinds(table, search->kinds);
    for (size_t i = 0; i < all.count; i++)
        if (map_get(&owners, selected(table, &all, i)->owner) != NO_ID)
            ARRAY_PUSH(wider, all.items[i]);
    ARRAY_FREE(all);
    map_free(&owners);
    return wider;
}

/* Whether the owners' other costs lost, or gained, most of the change; and a good part of their own
 * time with it, which noise would not do. */
static bool has_only_moved(const CostTable *table, const CostSelection *costs,
                           const CostSelection *wider)
{
    double change = selection_change(table, costs);
    double of_others = selection_change(table, wider) - change;
    Amount others = selection_amount(table, wider);
    add_costs(&others, table, costs, -1);
    return of_others / change < -0.5 &&
           3 * fabs(of_others) >
               amount_per_unit(&table->work, &others, heavy_side(-sign_of(change)));
}

/* Inlining and awaits move a method's time from one caller to another. And a caller that Tier-1
 * inlines has that time only during the warm-up, which may just have lasted longer. */
static bool has_grown(const ChangeSearch *search, const CostSelection *costs)
{
    if (!exceeds_noise(search, costs))
        return false;
    double change = selection_change(search->table, costs);
    double in_warm_up = 0;
    for (size_t i = 0; i < costs->count; i++)
        if (selected(search->table, costs, i)->is_warming)
            in_warm_up += cost_change(search->table, selected(search->table, costs, i));
    CostSelection wider = with_owners_others(search, costs);
    bool grew =
        in_warm_up / change < 0.5
            ? !has_only_moved(search->table, costs, &wider)
            : exceeds_noise(search, &wider) && selection_change(search->table, &wider) * change > 0;
    ARRAY_FREE(wider);
    return grew;
}

static bool can_judge_the_machine(const ChangeSearch *search, const Amount *reference, int sign)
{
    int heavy = heavy_side(sign);
    return reference->sides[!heavy].sum > LEAST_REFERENCE * search->all.sides[!heavy].sum &&
           reference->sides[heavy].sum > 0;
}

/* With nothing to hold it against, a change needs evidence of its own, replicates, or a size that
 * no machine gives it. Without a unit of work, less time may only be less load. */
static bool stands_alone(const ChangeSearch *search, const MethodChange *change,
                         const Amount *amount)
{
    const Work *work = search->work;
    if (change->ground < GROUND_SAME_CODE)
        return true;
    if (!work_has_unit(work) &&
        (change->sign < 0 || change->ground == GROUND_SPREAD || work->unit == PER_SAMPLE))
        return false;
    return change->ground >= GROUND_ALLOCATES || (work_has_unit(work) && work->is_replicated) ||
           (change->ground != GROUND_LIBRARY &&
            noise_rules_out(work, amount, (Excess){change->sign, .factor = MACHINE_FACTOR}));
}

/* A slower machine, or a lighter load, raises the CPU time of all methods together. */
static bool stands_out(const ChangeSearch *search, const MethodChange *change, const Amount *amount,
                       const Amount *reference)
{
    const Work *work = search->work;
    int heavy = heavy_side(change->sign);
    if (search->kinds != SPENT_RUNNING || why_of(change->ground) == WHY_TIER ||
        (work->timing && work->timing->change != BENCH_UNSURE))
        return true;
    const SideAmount *sides = reference->sides;
    if (!can_judge_the_machine(search, reference, change->sign))
        return stands_alone(search, change, amount);
    double growth =
        amount_per_unit(work, reference, heavy) / amount_per_unit(work, reference, !heavy);
    double deviation = sqrt(fmax(sides[heavy].variance, 0) / pow(sides[heavy].sum, 2) +
                            fmax(sides[!heavy].variance, 0) / pow(sides[!heavy].sum, 2));
    return noise_counts_rule_out(
        work, amount,
        (Excess){change->sign, .factor = growth * (search->rules->allowance + deviation)},
        EXPLAIN_ALPHA);
}

/* Work that goes on beside the requests is divided among more or fewer of them as the load
 * changes, and cannot be weighted by route. */
static bool follows_the_load(const ChangeSearch *search, const MethodChange *change,
                             const Amount *amount)
{
    const SideWork *sides = search->work->sides;
    int heavy = heavy_side(change->sign);
    double fewer =
        sides[!heavy].count / sides[!heavy].seconds / (sides[heavy].count / sides[heavy].seconds);
    double factor = search->rules->allowance * fmax(fewer, 1) * search->work->mix_shift;
    return change->is_outside &&
           !noise_rules_out(search->work, amount, (Excess){change->sign, .factor = factor});
}

static bool machine_could_cause(const ChangeSearch *search, const MethodChange *change,
                                const Amount *amount)
{
    bool is_of_code = change->ground < GROUND_SAME_CODE && change->ground != GROUND_INLINING;
    int heavy = heavy_side(change->sign);
    bool is_counted = change->ground >= GROUND_ALLOCATES &&
                      change->counts[heavy] > MACHINE_FACTOR * change->counts[!heavy];
    return search->rules->is_one_build && search->kinds == SPENT_RUNNING && !is_of_code &&
           !is_counted &&
           !noise_rules_out(search->work, amount, (Excess){change->sign, .factor = MACHINE_FACTOR});
}

static void accept(ChangeSearch *search, MethodChange change, const CostSelection *costs)
{
    Amount amount = selection_amount(search->table, costs);
    change.chance = noise_chance(search->work, &amount, excess_needed(search, costs, change.sign));
    for (size_t i = 0; i < costs->count; i++)
        selected(search->table, costs, i)->has_row = true;
    ARRAY_PUSH(search->found->rows, change);
}

/* A method that has nearly all the time can still be held against its own other callees. */
static bool inner_frame_stands_out(const ChangeSearch *search, const MethodChange *change,
                                   const CostSelection *costs, Amount reference)
{
    if (change->inner == NO_ID || !work_has_unit(search->work))
        return false;
    CostSelection inner = selection_where(search->table, costs, cost_key_leaf, 0, change->inner);
    Amount amount = amount_when_warm(search, &inner, change->sign);
    add_costs(&reference, search->table, costs, 1);
    add_costs(&reference, search->table, &inner, -1);
    ARRAY_FREE(inner);
    /* A frame that only one side has may just have been inlined on the other. */
    return amount.sides[SIDE_BASE].sum > 0 && amount.sides[SIDE_SUBJECT].sum > 0 &&
           !can_judge_the_machine(search, &search->reference, change->sign) &&
           stands_out(search, change, &amount, &reference);
}

/* The costs have grown. They leave the reference if they get a row. */
static bool try_row(ChangeSearch *search, CandidateId host, const CostSelection *costs,
                    bool in_reference)
{
    int sign = sign_of(selection_change(search->table, costs));
    CostSelection covered = {0};
    for (size_t i = 0; i < costs->count; i++)
        ARRAY_PUSH(covered, costs->items[i]);
    MethodChange change = causes_judge(search->table, &covered, host, sign);
    Amount amount = amount_when_warm(search, costs, sign);
    Amount reference = search->reference;
    add_costs(&reference, search->table, costs, in_reference ? -1 : 0);
    bool is_row = sign * change_of(&change) > 0 &&
                  (stands_out(search, &change, &amount, &reference) ||
                   inner_frame_stands_out(search, &change, costs, reference)) &&
                  !follows_the_load(search, &change, &amount);
    if (is_row && machine_could_cause(search, &change, &amount)) {
        ARRAY_PUSH(search->found->withheld, change);
        is_row = false;
    }
    if (is_row) {
        add_costs(&search->reference, search->table, &covered, in_reference ? -1 : 0);
        accept(search, change, &covered);
    }
    ARRAY_FREE(covered);
    return is_row;
}

/* Without a unit of work, a method that has all the time keeps it whatever code it runs as. */
static bool try_lost_optimisation(ChangeSearch *search, HostGroup *group)
{
    const CandidateMethod *method = table_method(search->table, group->host);
    int sign = method->tier == TIER_WORSE ? 1 : -1;
    int heavy = heavy_side(sign);
    if (work_has_unit(search->work) || search->kinds != SPENT_RUNNING ||
        (method->tier != TIER_WORSE && method->tier != TIER_BETTER) ||
        code_kind_may_inline(method->sides[heavy].ran_as) ||
        search->table->candidates.is_tiering_up[heavy] ||
        method->sides[heavy].self < search->rules->wholes[heavy] / 2)
        return false;
    Amount amount = selection_amount(search->table, &group->costs);
    MethodChange change = {group->host, group->host, NO_ID,       NO_ID,
                           NO_ID,       sign,        GROUND_TIER, .confidence = SURE};
    for (int side = 0; side < SIDE_COUNT; side++)
        change.amounts[side] = amount_per_unit(search->work, &amount, side);
    change.by_kind[SPENT_CPU] = change_of(&change);
    accept(search, change, &group->costs);
    return true;
}

static void note_if_unsure(ChangeSearch *search, HostGroup *group)
{
    int sign = sign_of(group->change);
    Amount amount = amount_when_warm(search, &group->costs, sign);
    Excess excess = excess_needed(search, &group->costs, sign);
    double before = amount_per_unit(search->work, &amount, SIDE_BASE);
    double now = amount_per_unit(search->work, &amount, SIDE_SUBJECT);
    if (now > MACHINE_FACTOR * before + excess.margin &&
        now - before > search->rules->wholes[SIDE_BASE] / 4)
        ARRAY_PUSH(search->found->unsure,
                   causes_judge(search->table, &group->costs, group->host, sign));
}

static void drop_those_with_rows(const CostTable *table, CostSelection *costs)
{
    size_t kept = 0;
    for (size_t i = 0; i < costs->count; i++)
        if (!selected(table, costs, i)->has_row)
            costs->items[kept++] = costs->items[i];
    costs->count = kept;
}

/* Where one method gains what another loses, a slowdown is what people look for. */
static int by_size(const void *left, const void *right)
{
    const HostGroup *a = left;
    const HostGroup *b = right;
    int order = COMPARE(fmax(b->change, -0.75 * b->change), fmax(a->change, -0.75 * a->change));
    return order ? order : COMPARE(a->host, b->host);
}

static HostGroups group_by_host(const CostTable *table, const CostSelection *all)
{
    HostGroups groups = {0};
    Map by_host = {0};
    for (size_t i = 0; i < all->count; i++) {
        const MethodCost *cost = selected(table, all, i);
        if (cost->host == NO_ID)
            continue;
        uint32_t *index = map_slot(&by_host, cost->host);
        if (*index >= groups.count) {
            *index = (uint32_t)groups.count;
            ARRAY_PUSH(groups, (HostGroup){.host = cost->host});
        }
        ARRAY_PUSH(groups.items[*index].costs, all->items[i]);
        groups.items[*index].change += cost_change(table, cost);
    }
    map_free(&by_host);
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, by_size);
    return groups;
}

static uint32_t key_of_pause(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->spent == SPENT_GC;
}

/* A few long GC pauses can drown a clear change in CPU time. Then the group goes on without them.
 */
static bool has_grown_in_part(const ChangeSearch *search, HostGroup *group)
{
    if (has_grown(search, &group->costs))
        return true;
    CostSelection part = selection_where(search->table, &group->costs, key_of_pause, 0, false);
    bool grew = part.count < group->costs.count && has_grown(search, &part) &&
                selection_change(search->table, &part) * group->change > 0;
    CostSelection unused = grew ? group->costs : part;
    group->costs = grew ? part : group->costs;
    ARRAY_FREE(unused);
    return grew;
}

/* With a unit of work, what has grown is no reference for the machine's speed. Without one, a
 * method's gain is the others' loss, so each leaves the reference only with its row. */
static void search_hosts(ChangeSearch *search, const CostSelection *all)
{
    HostGroups groups = group_by_host(search->table, all);
    bool has_unit = work_has_unit(search->work);
    for (size_t i = 0; has_unit && i < groups.count; i++)
        if (has_grown_in_part(search, &groups.items[i]))
            add_costs(&search->reference, search->table, &groups.items[i].costs, -1);
    for (HostGroup *group = groups.items; group < ARRAY_END(groups); group++) {
        int rows = 0;
        bool grew = has_grown(search, &group->costs);
        while (rows < MOST_ROWS_OF_A_HOST && has_grown(search, &group->costs) &&
               try_row(search, group->host, &group->costs, !has_unit)) {
            drop_those_with_rows(search->table, &group->costs);
            rows++;
        }
        if (!rows && !try_lost_optimisation(search, group) && !grew)
            note_if_unsure(search, group);
        ARRAY_FREE(group->costs);
    }
    ARRAY_FREE(groups);
}

static uint32_t key_of_library(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return cost->owner == NO_ID && !cost->is_unplaced ? 0 : NO_ID;
}

static uint32_t key_of_place(const CostTable *table, const MethodCost *cost, uint32_t unused)
{
    return !cost->is_unplaced;
}

/* How many callers of such a sample can be trusted differs from run to run, which moves their time
 * from one caller to another. */
static void drop_unplaced_unless_grown(const ChangeSearch *search, CostSelection *costs)
{
    CostSelection unplaced = selection_where(search->table, costs, key_of_place, 0, false);
    if (!has_grown(search, &unplaced)) {
        CostSelection placed = selection_where(search->table, costs, key_of_place, 0, true);
        ARRAY_FREE(*costs);
        *costs = placed;
    }
    ARRAY_FREE(unplaced);
}

/* Many methods may each grow by too little, and library code may run under none of the user's.
 * The innermost caller of most of that is named: one of the user's, if there is one. */
static bool search_callers(ChangeSearch *search)
{
    const CostTable *table = search->table;
    CostSelection rest = selection_of_kinds(table, search->kinds);
    drop_unplaced_unless_grown(search, &rest);
    MethodTotals totals = selection_totals(table, &rest, NO_ID, 2 * search->least);
    double largest = 0;
    for (size_t i = 0; i < totals.count; i++) {
        double change = amount_change(search->work, &totals.items[i].amount);
        if (fabs(change) > fabs(largest) &&
            noise_rules_out(search->work, &totals.items[i].amount,
                            (Excess){sign_of(change), .factor = 1 + search->rules->threshold}))
            largest = change;
    }
    CandidateId chosen = NO_ID;
    for (size_t i = 0; largest != 0 && i < totals.count; i++) {
        CandidateId id = totals.items[i].method;
        if (amount_change(search->work, &totals.items[i].amount) / largest >= 0.75 &&
            (chosen == NO_ID ||
             (table_method(table, id)->is_own && !table_method(table, chosen)->is_own)))
            chosen = id;
    }
    /* Libraries' frames come and go with inlining, so all their time is tested together. */
    CostSelection below = chosen == NO_ID ? (CostSelection){0}
                          : table_method(table, chosen)->is_own
                              ? selection_where(table, &rest, cost_key_below, chosen, chosen)
                              : selection_where(table, &rest, key_of_library, 0, 0);
    /* What is mostly one method's has had its test, and gets no second. */
    bool found = has_grown(search, &below) && selection_change(table, &below) / largest >= 0.5 &&
                 selection_leader(table, &below, sign_of(largest), cost_key_owner, 0).part < 0.5 &&
                 try_row(search, chosen, &below, true);
    ARRAY_FREE(below);
    ARRAY_FREE(totals);
    ARRAY_FREE(rest);
    return found;
}

/* A service that mostly waits for others still pays for its CPUs. */
static void set_limits(ChangeSearch *search)
{
    const double *wholes = search->rules->wholes;
    double running = fmin(amount_per_unit(search->work, &search->all, SIDE_BASE),
                          amount_per_unit(search->work, &search->all, SIDE_SUBJECT));
    search->least = search->clear =
        search->rules->threshold * fmin(wholes[SIDE_BASE], wholes[SIDE_SUBJECT]);
    if (search->work->overlaps && search->kinds == SPENT_RUNNING)
        search->least = fmin(search->least, search->rules->threshold * running);
    search->least = fmax(search->least, fmax(wholes[SIDE_BASE], wholes[SIDE_SUBJECT]) / 1000);
}

FoundChanges changes_find(CostTable *table, const ChangeRules *rules)
{
    static const unsigned families[] = {SPENT_RUNNING, SPENT_BIT(SPENT_JIT), SPENT_HOLDING,
                                        SPENT_AWAITING};
    FoundChanges found = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        ChangeSearch search = {table, &table->work, rules, &found, .kinds = families[i]};
        CostSelection all = selection_of_kinds(table, search.kinds);
        search.all = search.reference = selection_amount(table, &all);
        search.queued = selection_of_kinds(table, SPENT_BIT(SPENT_QUEUE));
        set_limits(&search);
        search_hosts(&search, &all);
        for (int row = 0;
             search.kinds != SPENT_AWAITING && row < MOST_SPREAD_ROWS && search_callers(&search);)
            row++;
        ARRAY_FREE(search.queued);
        ARRAY_FREE(all);
    }
    return found;
}

void changes_free(FoundChanges *found)
{
    ARRAY_FREE(found->rows);
    ARRAY_FREE(found->unsure);
    ARRAY_FREE(found->withheld);
}
