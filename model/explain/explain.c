#include "model/explain/explain.h"

#include <math.h>

#include "model/core/sort.h"
#include "model/explain/costs.h"

const char *direction_name(ChangeDirection direction)
{
    static const char *const names[] = {"unknown", "same", "slower", "faster"};
    return names[direction];
}

ChangeDirection direction_of_timing(const BenchJudgement *timing)
{
    return timing->change == BENCH_SLOWER   ? DIRECTION_SLOWER
           : timing->change == BENCH_FASTER ? DIRECTION_FASTER
           : timing->change == BENCH_SAME   ? DIRECTION_SAME
                                            : DIRECTION_UNKNOWN;
}

static Amount amount_of_kinds(const CostTable *table, unsigned kinds)
{
    Amount amount = {0};
    for (size_t i = 0; i < table->costs.count; i++)
        if (SPENT_BIT(table->costs.items[i].spent) & kinds)
            amount_add_cost(&amount, &table->costs.items[i], 1);
    return amount;
}

/* The measured time of the units, or else all that their threads did. */
static Amount whole_amount(const CostTable *table)
{
    const Work *work = &table->work;
    if (!work->is_timed)
        return amount_of_kinds(table, SPENT_ON_A_THREAD);
    Amount amount = {0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        amount.sides[side].sum = work->sides[side].time;
        memcpy(amount.sides[side].by_slot, work->sides[side].slot_times, sizeof(double[SLOTS]));
    }
    return amount;
}

/* Blocking and awaits count only while no thread runs, so they are the unit's own time already. */
#define SPENT_IDLE (SPENT_BIT(SPENT_BLOCKED) | SPENT_BIT(SPENT_AWAIT))

static double count_parallel_threads(const CostTable *table, const double *wholes)
{
    const Work *work = &table->work;
    Amount active = amount_of_kinds(table, SPENT_ANY_TIME & ~SPENT_IDLE);
    Amount idle = amount_of_kinds(table, SPENT_IDLE);
    double threads = 1;
    for (int side = 0; work->is_timed && !work->overlaps && side < SIDE_COUNT; side++) {
        /* What is left of a mostly idle unit is too small to divide by. */
        double time = fmax(wholes[side] - amount_per_unit(work, &idle, side), wholes[side] / 4);
        threads = time > 0 ? fmax(threads, amount_per_unit(work, &active, side) / time) : threads;
    }
    return threads;
}

/* All times are divided by the threads in the end. */
static void multiply_idle_time(CostTable *table, double threads)
{
    for (MethodCost *cost = table->costs.items; cost < ARRAY_END(table->costs); cost++) {
        if (!(SPENT_BIT(cost->spent) & SPENT_IDLE))
            continue;
        cost->sum *= threads;
        cost->variance *= threads * threads;
        for (size_t slot = 0; slot < SLOTS; slot++)
            cost->by_slot[slot] *= (float)threads;
    }
}

static void measure_sides(Explanation *explanation, const BenchRules *rules)
{
    const CostTable *table = &explanation->table;
    const Work *work = &table->work;
    Amount whole = whole_amount(table);
    Amount running = amount_of_kinds(table, SPENT_RUNNING | SPENT_BIT(SPENT_JIT));
    explanation->rules = (ChangeRules){.threshold = rules->threshold,
                                       noise_allowance(work, rules),
                                       !work->timing && !work->is_replicated &&
                                           candidates_are_of_one_build(&table->candidates, work)};
    explanation->has_work = true;
    for (int side = 0; side < SIDE_COUNT; side++) {
        double time = explanation->rules.wholes[side] = amount_per_unit(work, &whole, side);
        explanation->running[side] = amount_per_unit(work, &running, side);
        explanation->has_work &= time > 0 && isfinite(time);
    }
    explanation->threads = count_parallel_threads(table, explanation->rules.wholes);
    multiply_idle_time(&explanation->table, explanation->threads);
    explanation->noise = noise_between_replicates(work, &running);
    for (size_t i = 0; i < table->costs.count; i++) {
        const MethodCost *cost = &table->costs.items[i];
        if (cost->spent == SPENT_CPU && cost->leaf != NO_ID &&
            table_method(table, cost->leaf)->kind >= METHOD_UNRESOLVED)
            explanation->unnamed[cost->side] += work_per_unit(work, cost->side, cost->sum);
    }
}

static bool is_awaiting(const MethodChange *row)
{
    return SPENT_BIT(row->spent) & SPENT_AWAITING;
}

bool explanation_blames_connecting(const Explanation *explanation, const MethodChange *row)
{
    const Runs *runs = &explanation->table.work.runs;
    bool differs = row->ground == GROUND_CALL;
    for (const Run *run = runs->items; differs && run < ARRAY_END(*runs); run++)
        differs =
            requests_calls_connect_anew(run->input->trace) == (run->side == heavy_side(row->sign));
    return differs;
}

/* When some methods keep the threads busy, everything that needs a thread to go on waits longer.
 * That is their effect, however large, and not a second cause. */
static void find_queueing(Explanation *explanation, int sign)
{
    const Work *work = &explanation->table.work;
    MethodChanges *rows = &explanation->changes.rows;
    int heavy = heavy_side(sign);
    double added = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].sign == sign && !is_awaiting(&rows->items[i]))
            added += fabs(change_of(&rows->items[i]));
    Amount held = amount_of_kinds(&explanation->table, SPENT_ON_A_THREAD);
    Amount queued = amount_of_kinds(&explanation->table, SPENT_BIT(SPENT_QUEUE));
    double busy_threads =
        (held.sides[heavy].sum + queued.sides[heavy].sum) / (work->sides[heavy].seconds * 1e9);
    if (!work->overlaps || 4 * added < amount_per_unit(work, &held, heavy) ||
        2 * busy_threads < work->runs.items[0].input->trace->cpu_count)
        return;
    explanation->queues |= sign > 0;
    for (MethodChange *row = rows->items; row < ARRAY_END(*rows); row++) {
        row->may_be_queueing |= row->sign == sign && is_awaiting(row) &&
                                !explanation_blames_connecting(explanation, row);
        row->confidence = row->may_be_queueing ? POSSIBLE : row->confidence;
    }
}

/* What is only left over ranks below what was seen, and so does what no method of the user's has.
 */
static double weight_of(const MethodChange *row)
{
    return fabs(change_of(row)) * (row->ground == GROUND_LOCK ? LOCK_WEIGHT
                                   : row->ground == GROUND_UNSEEN || row->ground == GROUND_LIBRARY
                                       ? 0.5
                                       : 1);
}

static int by_rank(const void *left, const void *right)
{
    const MethodChange *a = left;
    const MethodChange *b = right;
    int order = COMPARE(a->may_be_queueing, b->may_be_queueing);
    order = order ? order : COMPARE(weight_of(b), weight_of(a));
    return order ? order : COMPARE(a->method, b->method);
}

static void sort_rows(MethodChanges *rows)
{
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, by_rank);
}

static void absorb(MethodChange *into, const MethodChange *other)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        into->amounts[side] += other->amounts[side];
    for (size_t kind = 0; kind < COUNT_OF(into->by_kind); kind++)
        into->by_kind[kind] += other->by_kind[kind];
    if (into->is_unsampled && !other->is_unsampled && into->sign == other->sign)
        into->is_unsampled = false;
}

/* The runtime's sampler often stops a thread as a method returns, so a caller that does little
 * itself grows along with its callee. */
static bool is_echo(const CostTable *table, const MethodChange *caller, const MethodChange *callee)
{
    int light = !heavy_side(caller->sign);
    return table->work.runs.items[0].input->trace->ranked->kind == MEASURE_THREAD_TIME &&
           caller->ground == GROUND_SAME_CODE && caller->inner == NO_ID &&
           caller->sign == callee->sign && callee->spent == SPENT_CPU &&
           candidates_call(&table->candidates, caller->method,
                           callee->is_unsampled ? callee->host : callee->method) &&
           caller->amounts[light] < callee->amounts[light] / 2;
}

/* To block on a call takes its time from the await, which is no gain; and the other way round. */
static void drop_awaits_that_became_waits(MethodChanges *rows)
{
    bool blocks[SIDE_COUNT] = {0};
    for (const MethodChange *row = rows->items; row < ARRAY_END(*rows); row++)
        blocks[heavy_side(row->sign)] |= row->ground == GROUND_BLOCKED;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (!is_awaiting(&rows->items[i]) || !blocks[!heavy_side(rows->items[i].sign)])
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
}

/* With other inlining, a method's work shows in its lambda or its state machine instead. */
static void drop_moves_within_methods(const CostTable *table, MethodChanges *rows)
{
    MethodChanges kept = {0};
    for (const MethodChange *row = rows->items; row < ARRAY_END(*rows); row++) {
        double net = 0;
        for (const MethodChange *other = rows->items; other < ARRAY_END(*rows); other++)
            if (other->spent == row->spent &&
                candidates_share_source(&table->candidates, row->method, other->method))
                net += change_of(other);
        if (2 * row->sign * net >= row->sign * change_of(row))
            ARRAY_PUSH(kept, *row);
    }
    ARRAY_FREE(*rows);
    *rows = kept;
}

/* Beside a slowdown, less waiting elsewhere is its effect: fewer requests get that far at once. */
static bool is_worth_a_row(const Explanation *explanation, const MethodChange *row,
                           const MethodChange *first)
{
    bool is_side_effect = row->sign < 0 && row->ground >= GROUND_SAME_CODE &&
                          (first->sign > 0 || explanation->direction == DIRECTION_SLOWER);
    return !is_side_effect && !(row->may_be_queueing && row->spent == SPENT_UNSEEN) &&
           (row == first || fabs(change_of(row)) >= fabs(change_of(first)) / 10);
}

static void settle_rows(Explanation *explanation)
{
    const CostTable *table = &explanation->table;
    MethodChanges *rows = &explanation->changes.rows;
    drop_awaits_that_became_waits(rows);
    drop_moves_within_methods(table, rows);
    find_queueing(explanation, 1);
    find_queueing(explanation, -1);
    sort_rows(rows);
    MethodChanges kept = {0};
    for (const MethodChange *row = rows->items; row < ARRAY_END(*rows); row++) {
        size_t at = 0;
        while (at < kept.count &&
               !candidates_share_source(&table->candidates, kept.items[at].method, row->method) &&
               !is_echo(table, row, &kept.items[at]))
            at++;
        if (!is_worth_a_row(explanation, row, rows->items))
            continue;
        if (at == kept.count)
            ARRAY_PUSH(kept, *row);
        else if (!row->may_be_queueing && row->sign == kept.items[at].sign)
            absorb(&kept.items[at], row);
    }
    ARRAY_FREE(*rows);
    *rows = kept;
    sort_rows(rows);
}

/* The server sees a request only once a thread takes it up. So when fewer got through, and each
 * held its thread longer, they may only have queued out of sight. */
static bool may_queue_unseen(const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const SideWork *sides = work->sides;
    Amount held = amount_of_kinds(&explanation->table, SPENT_ON_A_THREAD);
    return work->overlaps && amount_change(work, &held) > 0 &&
           sides[SIDE_SUBJECT].count / sides[SIDE_SUBJECT].seconds * explanation->rules.allowance <
               sides[SIDE_BASE].count / sides[SIDE_BASE].seconds;
}

static ChangeDirection measured_direction(const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const ChangeRules *rules = &explanation->rules;
    if (work->timing || !work->is_timed)
        return work->timing ? direction_of_timing(work->timing) : DIRECTION_UNKNOWN;
    Amount whole = whole_amount(&explanation->table);
    int sign = amount_change(work, &whole) < 0 ? -1 : 1;
    /* Requests queue, so a little less CPU for a busy service can double their time. */
    bool is_noisy = rules->is_one_build || (work->overlaps && !work->is_replicated);
    Excess excess = {sign, .factor = fmax(rules->allowance, is_noisy ? MACHINE_FACTOR : 1)};
    /* A quieter machine is no gain. */
    Amount queued = amount_of_kinds(&explanation->table, SPENT_BIT(SPENT_QUEUE));
    excess.margin = sign < 0 ? fmax(-amount_change(work, &queued), 0) / explanation->threads : 0;
    if (noise_rules_out(work, &whole, excess))
        return sign > 0 ? DIRECTION_SLOWER : DIRECTION_FASTER;
    double shift = fabs(log(rules->wholes[SIDE_SUBJECT] / rules->wholes[SIDE_BASE]));
    return shift <= fmax(log1p(rules->threshold), log(rules->allowance) / 2) ? DIRECTION_SAME
                                                                             : DIRECTION_UNKNOWN;
}

/* Rows beyond noise decide a change in the whole that is too small to prove itself. If the whole
 * stayed though methods changed, the program may run for a set time. */
static ChangeDirection final_direction(const Explanation *explanation)
{
    const Work *work = &explanation->table.work;
    const ChangeRules *rules = &explanation->rules;
    const MethodChanges *rows = &explanation->changes.rows;
    ChangeDirection direction = explanation->direction;
    if (work->timing || !work_has_unit(work))
        return direction;
    double whole = rules->wholes[SIDE_SUBJECT] - rules->wholes[SIDE_BASE];
    double in_rows = whole - explanation->remainder;
    bool matters = fabs(whole) >= rules->threshold * rules->wholes[SIDE_BASE];
    if (direction <= DIRECTION_SAME && rows->count)
        direction = !matters               ? (work->overlaps ? direction : DIRECTION_UNKNOWN)
                    : whole * in_rows <= 0 ? DIRECTION_UNKNOWN
                    : whole > 0            ? DIRECTION_SLOWER
                                           : DIRECTION_FASTER;
    const SideWork *sides = work->sides;
    bool any_slowdown = false;
    for (size_t i = 0; i < rows->count; i++)
        any_slowdown |= rows->items[i].sign > 0;
    bool is_mixed = any_slowdown || !work->is_timed || may_queue_unseen(explanation) ||
                    sides[SIDE_SUBJECT].p50 > rules->allowance * sides[SIDE_BASE].p50 ||
                    sides[SIDE_SUBJECT].p99 > MACHINE_FACTOR * sides[SIDE_BASE].p99;
    return direction == DIRECTION_FASTER && is_mixed ? DIRECTION_UNKNOWN : direction;
}

bool explanation_may_lack_names(const Explanation *explanation, const MethodChange *row)
{
    Why why = why_of(row->ground);
    int heavy = heavy_side(row->sign);
    return (why == WHY_NEW || why == WHY_WORK) &&
           (explanation->unnamed[!heavy] - explanation->unnamed[heavy]) / explanation->threads >
               fabs(change_of(row)) / 2;
}

static Confidence most_confidence(const Explanation *explanation, const MethodChange *row)
{
    const Work *work = &explanation->table.work;
    const Trace *first = work->runs.items[0].input->trace;
    Confidence most = work->timing && work->timing->change == BENCH_UNSURE ? LIKELY : SURE;
    for (const Run *run = work->runs.items; run < ARRAY_END(work->runs); run++) {
        if (!measures_are_alike(first->ranked, run->input->trace->ranked))
            return POSSIBLE;
        most = quality_has_gaps(&run->input->quality) ? LIKELY : most;
    }
    /* More of each second may only be more units of work, or idling. */
    bool may_be_load = !work_has_unit(work) &&
                       ((why_of(row->ground) == WHY_WORK && row->ground >= GROUND_SAME_CODE) ||
                        (row->ground == GROUND_BLOCKED && !row->label));
    return may_be_load || explanation_may_lack_names(explanation, row) ? POSSIBLE : most;
}

static void add_up(Explanation *explanation)
{
    const CostTable *table = &explanation->table;
    const ChangeRules *rules = &explanation->rules;
    Amount warming = {0};
    double lost_r2r = 0;
    for (size_t i = 0; i < table->costs.count; i++) {
        const MethodCost *cost = &table->costs.items[i];
        if (cost->spent < COUNTED_BYTES && (cost->has_row || !cost->is_outside))
            explanation->rest[cost->spent] += cost_change(table, cost) / explanation->threads;
        if (!cost->has_row && causes_key_lost_r2r(table, cost, (uint32_t)cost->side) != NO_ID)
            lost_r2r += cost_change(table, cost) / explanation->threads;
        else if (!cost->has_row && (cost->is_warming || cost->spent == SPENT_JIT))
            amount_add_cost(&warming, cost, 1 / explanation->threads);
    }
    double *rest = explanation->rest;
    double warm_up = amount_change(&table->work, &warming);
    int light = !heavy_side(warm_up < 0 ? -1 : 1);
    if (fabs(warm_up) > fmax(amount_per_unit(&table->work, &warming, light),
                             rules->threshold * rules->wholes[light]))
        explanation->warm_up = warm_up;
    if (fabs(lost_r2r) >
        rules->threshold * fmin(rules->wholes[SIDE_BASE], rules->wholes[SIDE_SUBJECT]))
        explanation->lost_r2r = lost_r2r;
    explanation->remainder = rules->wholes[SIDE_SUBJECT] - rules->wholes[SIDE_BASE];
    MethodChanges *rows = &explanation->changes.rows;
    for (MethodChange *row = rows->items; row < ARRAY_END(*rows); row++) {
        for (int side = 0; side < SIDE_COUNT; side++)
            row->amounts[side] /= explanation->threads;
        for (size_t kind = 0; kind < COUNT_OF(row->by_kind); kind++)
            explanation->rest[kind] -= row->by_kind[kind] /= explanation->threads;
        explanation->remainder -= change_of(row);
        Confidence most = most_confidence(explanation, row);
        row->confidence = MIN(row->confidence, most);
    }
    /* The estimate includes waits from before a request starts. */
    if (table->work.overlaps) {
        rest[SPENT_QUEUE] =
            fmin(fmax(rest[SPENT_QUEUE], fmin(rest[SPENT_UNSEEN], 0)), fmax(rest[SPENT_UNSEEN], 0));
        rest[SPENT_UNSEEN] -= rest[SPENT_QUEUE];
    }
}

Explanation explain(Runs runs, const ProfileSides *profiles, const BenchJudgement *timing,
                    const BenchRules *rules)
{
    Explanation explanation = {.table = costs_collect(work_measure(runs, timing))};
    CostTable *table = &explanation.table;
    placing_find_methods(table);
    if (work_state() != WORK_DISCARDED)
        measure_sides(&explanation, rules);
    if (work_state() == WORK_DISCARDED)
        explanation.has_work = false;
    if (!explanation.has_work)
        return explanation;
    explanation.audit = code_changes_find(&table->candidates, profiles);
    explanation.direction = measured_direction(&explanation);
    if (!timing || timing->change != BENCH_SAME)
        explanation.changes = changes_find(table, &explanation.rules);
    if (work_state() == WORK_DISCARDED)
        explanation.changes.rows.count = table->costs.count = 0;
    settle_rows(&explanation);
    add_up(&explanation);
    explanation.direction = final_direction(&explanation);
    return explanation;
}

void explanation_free(Explanation *explanation)
{
    costs_free(&explanation->table);
    audit_free(&explanation->audit);
    changes_free(&explanation->changes);
}
