#include "model/pgo/points.h"

#include <math.h>

#include "model/core/sort.h"

/* Counts that are there on one side only are a change from this many on. */
enum { SURE_COUNT = 16 };

typedef const ProfileMethod *const Methods[SIDE_COUNT];

void comparer_free(Comparer *comparer)
{
    ARRAY_FREE(comparer->points);
    ARRAY_FREE(comparer->values);
    for (int side = 0; side < SIDE_COUNT; side++) {
        ARRAY_FREE(comparer->counters[side]);
        ARRAY_FREE(comparer->solved[side]);
    }
    flow_free(&comparer->graph);
    map_free(&comparer->value_keys);
    renumbering_free(&comparer->renumbering);
}

static int by_key(const void *a, const void *b)
{
    return COMPARE(((const BranchCounter *)a)->key, ((const BranchCounter *)b)->key);
}

/* By key. A merged profile can hold one counter in two widths. */
static void gather(const Profile *profile, const ProfileMethod *method, bool edges,
                   BranchCounters *out)
{
    out->count = 0;
    for (size_t i = 0; method && i < method->record_count; i++) {
        const ProfileRecord *record = profile_record(profile, method, i);
        if (edges ? record_is_edge(record) : record_is_block(record))
            ARRAY_PUSH(*out,
                       (BranchCounter){
                           map_pair((uint32_t)record->offset, edges ? (uint32_t)record->other : 0),
                           flow_estimate_of_counter(profile_counter(profile, record))});
    }
    if (out->count < 2)
        return;
    qsort(out->items, out->count, sizeof *out->items, by_key);
    size_t last = 0;
    for (size_t i = 1; i < out->count; i++) {
        if (out->items[i].key == out->items[last].key)
            out->items[last].count =
                flow_estimate_of_counter(out->items[last].count.value + out->items[i].count.value);
        else
            out->items[++last] = out->items[i];
    }
    out->count = last + 1;
}

static void add_estimate(NoisyCount *sum, NoisyCount more)
{
    sum->value += more.value;
    sum->variance += more.variance;
}

static double total_of(const BranchCounters *counters)
{
    double total = 0;
    for (size_t i = 0; i < counters->count; i++)
        total += counters->items[i].count.value;
    return total;
}

static bool have_same_keys(const BranchCounters counters[SIDE_COUNT])
{
    bool same =
        counters[SIDE_BASE].count && counters[SIDE_BASE].count == counters[SIDE_SUBJECT].count;
    for (size_t i = 0; same && i < counters[SIDE_BASE].count; i++)
        same = counters[SIDE_BASE].items[i].key == counters[SIDE_SUBJECT].items[i].key;
    return same;
}

static double overlap_of(const BranchCounters counters[SIDE_COUNT])
{
    double base = total_of(&counters[SIDE_BASE]);
    double subject = total_of(&counters[SIDE_SUBJECT]);
    if (base == 0 || subject == 0)
        return base == subject;
    double distance = 0; /* so that equal shares give exactly 1 */
    for (size_t i = 0; i < counters[SIDE_BASE].count; i++)
        distance += fabs(counters[SIDE_BASE].items[i].count.value / base -
                         counters[SIDE_SUBJECT].items[i].count.value / subject);
    return MAX(1 - distance / 2, 0.0);
}

/* Every return has an edge to offset 0. */
static NoisyCount calls_of(const BranchCounters *counters, bool edges)
{
    NoisyCount calls = {0};
    for (size_t i = 0; i < counters->count; i++)
        if ((edges ? (uint32_t)counters->items[i].key : counters->items[i].key) == 0)
            add_estimate(&calls, counters->items[i].count);
    return calls;
}

static size_t busiest_of(const BranchCounters counters[SIDE_COUNT], const bool on[SIDE_COUNT])
{
    double totals[] = {MAX(total_of(&counters[SIDE_BASE]), 1.0),
                       MAX(total_of(&counters[SIDE_SUBJECT]), 1.0)};
    size_t busiest = 0;
    double most = 0;
    for (size_t i = 0; i < counters[on[SIDE_BASE] ? SIDE_BASE : SIDE_SUBJECT].count; i++) {
        double share = 1;
        for (int side = 0; side < SIDE_COUNT; side++)
            share =
                on[side] ? MIN(share, counters[side].items[i].count.value / totals[side]) : share;
        if (share > most) {
            most = share;
            busiest = i;
        }
    }
    return busiest;
}

/* Without the IL, a counter is set against the calls, which shows a flip outside loops, and
 * against the busiest counter, which shows one inside them. */
static void add_counter_points(Comparer *comparer, bool edges, bool on_base, bool on_subject)
{
    const BranchCounters *counters = comparer->counters;
    const bool on[] = {on_base, on_subject};
    const BranchCounters *listed = &counters[on_base ? SIDE_BASE : SIDE_SUBJECT];
    size_t busiest = busiest_of(counters, on);
    NoisyCount calls[] = {calls_of(&counters[SIDE_BASE], edges),
                          calls_of(&counters[SIDE_SUBJECT], edges)};
    bool has_calls =
        (!on_base || calls[SIDE_BASE].value > 0) && (!on_subject || calls[SIDE_SUBJECT].value > 0);
    for (size_t i = 0; i < listed->count; i++) {
        Point point = {edges ? POINT_EDGE : POINT_BLOCK, (int32_t)(listed->items[i].key >> 32),
                       (int32_t)listed->items[i].key, .on = {on_base, on_subject}, .overlap = NAN};
        Point other = point;
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (!on[side])
                continue;
            point.rates[side] = (Rate){counters[side].items[i].count, calls[side]};
            other.rates[side] = (Rate){point.rates[side].part, counters[side].items[busiest].count};
        }
        point.shift = shift_of_rates(point.rates, RATE_COUNTER);
        other.shift = shift_of_rates(other.rates, RATE_COUNTER);
        other.of_busiest = true;
        /* The busiest may be a loop, and a few more trips are no change. */
        double factor =
            rate_value(&other.rates[SIDE_BASE]) / rate_value(&other.rates[SIDE_SUBJECT]);
        bool follows_calls = has_calls && point.shift.size < 0.05 && !point.shift.beyond_noise &&
                             factor > 0.5 && factor < 2;
        ARRAY_PUSH(comparer->points,
                   !has_calls || (other.shift.change > point.shift.change && !follows_calls)
                       ? other
                       : point);
    }
}

static NoisyCount block_runs(const FlowBlock *block, const Estimates *by_edge)
{
    NoisyCount runs = {0};
    for (size_t i = 0; i < block->edge_count; i++)
        add_estimate(&runs, by_edge->items[block->first_edge + i]);
    return runs;
}

static Point arm_point(const Comparer *comparer, const FlowBlock *block, size_t arm,
                       const NoisyCount runs[SIDE_COUNT], const bool on[SIDE_COUNT])
{
    const FlowGraph *graph = &comparer->graph;
    size_t id = block->first_edge + arm;
    uint32_t target = graph->blocks.items[graph->edges.items[id].to].start;
    Point point = {POINT_BRANCH, (int32_t)block->last, (int32_t)target,
                   .on = {on[SIDE_BASE], on[SIDE_SUBJECT]}, .overlap = NAN};
    for (int side = 0; side < SIDE_COUNT; side++)
        if (on[side])
            point.rates[side] = (Rate){comparer->solved[side].items[id], runs[side]};
    point.shift = shift_of_rates(point.rates, target <= block->last ? RATE_LOOP : RATE_BRANCH);
    return point;
}

/* Of two arms one says it all: the way back into a loop, or else the usual one. */
static void add_branch_points(Comparer *comparer, const bool on[SIDE_COUNT])
{
    for (size_t i = 0; i < comparer->graph.blocks.count; i++) {
        const FlowBlock *block = &comparer->graph.blocks.items[i];
        NoisyCount runs[SIDE_COUNT] = {0};
        for (int side = 0; side < SIDE_COUNT; side++)
            if (on[side])
                runs[side] = block_runs(block, &comparer->solved[side]);
        for (size_t arm = 0; block->edge_count > 2 && arm < block->edge_count; arm++)
            ARRAY_PUSH(comparer->points, arm_point(comparer, block, arm, runs, on));
        if (block->edge_count != 2)
            continue;
        Point jump = arm_point(comparer, block, 1, runs, on);
        bool is_usual =
            rate_value(&jump.rates[runs[SIDE_BASE].value > 0 ? SIDE_BASE : SIDE_SUBJECT]) > 0.5;
        ARRAY_PUSH(comparer->points, is_usual || jump.target <= jump.offset
                                         ? jump
                                         : arm_point(comparer, block, 0, runs, on));
    }
}

/* Gives the side that counted edges the blocks that the other side counted. */
static bool convert_to_blocks(Comparer *comparer, int side)
{
    const BranchCounters *blocks = &comparer->counters[!side];
    for (size_t i = 0; i < blocks->count; i++)
        if (!flow_starts_block(&comparer->graph, (int32_t)(blocks->items[i].key >> 32)))
            return false;
    comparer->counters[side].count = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        uint64_t key = blocks->items[i].key;
        uint32_t block = flow_block_at(&comparer->graph, (int32_t)(key >> 32));
        ARRAY_PUSH(comparer->counters[side],
                   (BranchCounter){key, block_runs(&comparer->graph.blocks.items[block],
                                                   &comparer->solved[side])});
    }
    return true;
}

static bool suits_code(const Comparer *comparer, const ProfileMethod *method)
{
    return method && (!method->has_code_hash || method->code_hash == comparer->graph.code_hash);
}

static Shape shape_of_mismatch(Methods methods, const BranchCounters counters[SIDE_COUNT],
                               const bool edges[SIDE_COUNT])
{
    if (methods[SIDE_BASE]->has_hashes && methods[SIDE_SUBJECT]->has_hashes)
        return methods[SIDE_BASE]->code_hash == methods[SIDE_SUBJECT]->code_hash
                   ? SHAPE_OTHER_METHOD
                   : SHAPE_OTHER_CODE;
    return counters[SIDE_BASE].count && counters[SIDE_SUBJECT].count &&
                   edges[SIDE_BASE] == edges[SIDE_SUBJECT]
               ? SHAPE_OTHER_CODE
               : SHAPE_OTHER_METHOD;
}

static void gather_sides(Comparer *comparer, Methods methods, bool edges[SIDE_COUNT])
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        gather(comparer->profiles[side], methods[side], true, &comparer->counters[side]);
        edges[side] = comparer->counters[side].count > 0;
        if (!edges[side])
            gather(comparer->profiles[side], methods[side], false, &comparer->counters[side]);
    }
}

static void compare_counters(Comparer *comparer, Methods methods, const MethodIl *il,
                             MethodDiff *diff)
{
    BranchCounters *counters = comparer->counters;
    bool edges[SIDE_COUNT];
    bool solved[SIDE_COUNT];
    const bool on[] = {methods[SIDE_BASE] != NULL, methods[SIDE_SUBJECT] != NULL};
    gather_sides(comparer, methods, edges);
    bool has_graph =
        il && (edges[SIDE_BASE] || edges[SIDE_SUBJECT]) && flow_build(&comparer->graph, il);
    for (int side = 0; side < SIDE_COUNT; side++)
        solved[side] = has_graph && suits_code(comparer, methods[side]) &&
                       flow_solve(&comparer->graph, comparer->profiles[side], methods[side],
                                  &comparer->solved[side]);
    bool paired = edges[SIDE_BASE] == edges[SIDE_SUBJECT] && have_same_keys(counters);
    if (paired) {
        diff->overlap = diff->counter_overlap = overlap_of(counters);
        diff->by_blocks = !edges[SIDE_BASE];
    }
    for (int side = 0; side < SIDE_COUNT && !paired; side++) {
        if (solved[side] && !edges[!side] && counters[!side].count &&
            convert_to_blocks(comparer, side)) {
            paired = true;
            edges[side] = false;
            diff->overlap = overlap_of(counters);
        }
    }
    diff->solved =
        has_graph && solved[SIDE_BASE] == on[SIDE_BASE] && solved[SIDE_SUBJECT] == on[SIDE_SUBJECT];
    if (diff->solved)
        add_branch_points(comparer, on);
    else if (paired)
        add_counter_points(comparer, edges[SIDE_BASE], true, true);
    for (int side = 0; side < SIDE_COUNT && !diff->solved && !paired; side++)
        add_counter_points(comparer, edges[side], side == SIDE_BASE, side == SIDE_SUBJECT);

    if (!on[SIDE_BASE] || !on[SIDE_SUBJECT] ||
        !(counters[SIDE_BASE].count + counters[SIDE_SUBJECT].count))
        return;
    if (!paired && !diff->solved)
        diff->shape = shape_of_mismatch(methods, counters, edges);
    else if ((total_of(&counters[SIDE_BASE]) == 0) != (total_of(&counters[SIDE_SUBJECT]) == 0))
        diff->shape = SHAPE_NO_COUNTS;
    else if (edges[SIDE_BASE] && edges[SIDE_SUBJECT] &&
             (calls_of(&counters[SIDE_BASE], true).value == 0) !=
                 (calls_of(&counters[SIDE_SUBJECT], true).value == 0))
        diff->shape = SHAPE_UNFINISHED;
}

/* A change is never averaged away by the parts that stayed. */
static void add_up_points(const Points *points, MethodDiff *diff)
{
    double site_overlaps = 0;
    size_t sites = 0;
    size_t paired = 0;
    bool has_counter_overlap = !isnan(diff->overlap);
    for (size_t i = 0; i < points->count; i++) {
        const Point *point = &points->items[i];
        if (!point->on[SIDE_BASE] || !point->on[SIDE_SUBJECT])
            continue;
        paired++;
        diff->change = MAX(diff->change, point->shift.change);
        diff->beyond_noise |= point->shift.beyond_noise;
        if (point->kind == POINT_SITE && !isnan(point->overlap)) {
            site_overlaps += point->overlap;
            sites++;
        }
        if (point->shift.change == CHANGE_CHANGED ||
            (point->kind == POINT_BRANCH && !has_counter_overlap))
            diff->overlap = fmin(diff->overlap, point->kind == POINT_SITE ? point->overlap
                                                                          : 1 - point->shift.size);
    }
    if (sites) {
        diff->histogram_overlap = site_overlaps / (double)sites;
        diff->overlap = fmin(diff->overlap, diff->histogram_overlap);
    }
    if (!paired && points->count && !diff->solved)
        diff->change = CHANGE_UNSURE;
    else if (isnan(diff->overlap) && diff->change == CHANGE_SAME && diff->shape == SHAPE_SAME &&
             (paired || diff->solved))
        diff->overlap = 1; /* both sides saw nothing */
}

/* Counts of part of one call say little about the rest of it. Histograms stand as they are. */
static void doubt_counters(Points *points, MethodDiff *diff)
{
    diff->change = CHANGE_SAME;
    diff->beyond_noise = false;
    for (size_t i = 0; i < points->count; i++) {
        Shift *shift = &points->items[i].shift;
        if (points->items[i].kind != POINT_SITE)
            *shift = (Shift){MIN(shift->change, CHANGE_UNSURE), .size = shift->size};
        diff->change = MAX(diff->change, shift->change);
    }
}

MethodDiff points_compare(Comparer *comparer, const ProfileMethod *const methods[SIDE_COUNT],
                          const MethodIl *il)
{
    MethodDiff diff = {.overlap = NAN, .counter_overlap = NAN, .histogram_overlap = NAN};
    comparer->points.count = 0;
    Methods with_data = {
        methods[SIDE_BASE] && methods[SIDE_BASE]->record_count ? methods[SIDE_BASE] : NULL,
        methods[SIDE_SUBJECT] && methods[SIDE_SUBJECT]->record_count ? methods[SIDE_SUBJECT]
                                                                     : NULL};
    compare_counters(comparer, with_data, il, &diff);
    sites_compare(comparer, with_data, diff.shape != SHAPE_OTHER_CODE);
    if (!with_data[SIDE_BASE] || !with_data[SIDE_SUBJECT]) {
        diff.change = with_data[SIDE_BASE] ? CHANGE_REMOVED : CHANGE_ADDED;
        return diff;
    }
    add_up_points(&comparer->points, &diff);
    if (diff.shape == SHAPE_OTHER_CODE)
        diff.change = CHANGE_CHANGED;
    else if (diff.shape == SHAPE_UNFINISHED)
        doubt_counters(&comparer->points, &diff);
    else if (diff.shape != SHAPE_SAME)
        diff.change = MAX(diff.change, CHANGE_UNSURE);
    if (diff.shape == SHAPE_NO_COUNTS &&
        total_of(&comparer->counters[SIDE_BASE]) + total_of(&comparer->counters[SIDE_SUBJECT]) >=
            SURE_COUNT)
        diff.change = CHANGE_CHANGED;
    diff.beyond_noise |= diff.change == CHANGE_CHANGED;
    return diff;
}
