#include "model/cost/tallies.h"

#include <math.h>

#include "model/core/sort.h"

static void add(LabelTally *sum, LabelTally more)
{
    sum->count += more.count;
    sum->variance += more.variance;
}

Tallies tallies_of(const CallTree *tree)
{
    Tallies tallies = {xcalloc(tree->calls.count, sizeof(TallyPair)),
                       xcalloc(tree->centers.list.count, sizeof(TallyPair))};
    for (int side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < tree->sides[side].labels.count; i++) {
            const CallLabel *label = &tree->sides[side].labels.items[i];
            add(&tallies.by_call[label->call].self[side], label->tally);
        }
        for (size_t id = tree->calls.count; id-- > 1;) {
            const Call *call = &tree->calls.items[id];
            TallyPair *own = &tallies.by_call[id];
            add(&own->total[side], own->self[side]);
            add(&tallies.by_call[call->parent].total[side], own->total[side]);
            add(&tallies.by_center[call->center].self[side], own->self[side]);
            if (!call->recursive)
                add(&tallies.by_center[call->center].total[side], own->total[side]);
        }
    }
    return tallies;
}

void tallies_free(Tallies *tallies)
{
    free(tallies->by_call);
    free(tallies->by_center);
}

TallyPair tallies_of_branch(const Tallies *tallies, const Branches *branches, uint32_t branch)
{
    const Branch *which = &branches->list.items[branch];
    TallyPair sum = {0};
    for (size_t i = 0; i < which->strand_count; i++) {
        Strand strand = branches->strands.items[which->first_strand + i];
        const TallyPair *own =
            &tallies->by_call[which->direction == TOWARD_CALLERS ? strand.origin : strand.call];
        for (int side = 0; side < SIDE_COUNT; side++) {
            add(&sum.total[side], which->weighs_self ? own->self[side] : own->total[side]);
            if (which->direction == TOWARD_CALLEES || which->is_root)
                add(&sum.self[side], own->self[side]);
        }
    }
    return sum;
}

double tally_error(double variance)
{
    return 1.96 * sqrt(variance);
}

static int by_falling_weight(const void *labels, uint32_t a, uint32_t b)
{
    return COMPARE(((const CallLabel *)labels)[b].weight, ((const CallLabel *)labels)[a].weight);
}

CallLabels tallies_labels_below(const CallTree *tree, CenterId center)
{
    const CostSide *subject = &tree->sides[SIDE_SUBJECT];
    bool *is_below = xcalloc(tree->calls.count, sizeof *is_below);
    for (size_t id = 1; id < tree->calls.count; id++)
        is_below[id] =
            tree->calls.items[id].center == center || is_below[tree->calls.items[id].parent];
    CallLabels labels = {0};
    ARRAY_RESERVE(labels, 1);
    Map index_by_label = {0};
    for (size_t i = 0; i < subject->labels.count; i++) {
        const CallLabel *label = &subject->labels.items[i];
        if (!is_below[label->call])
            continue;
        uint32_t *index = map_slot(&index_by_label, label->label);
        if (*index == NO_ID) {
            *index = (uint32_t)labels.count;
            ARRAY_PUSH(labels, (CallLabel){.label = label->label});
        }
        labels.items[*index].weight += label->weight;
        add(&labels.items[*index].tally, label->tally);
    }
    uint32_t *order = sort_new_ids(labels.count, by_falling_weight, labels.items);
    CallLabels sorted = {0};
    for (size_t i = 0; i < labels.count; i++)
        ARRAY_PUSH(sorted, labels.items[order[i]]);
    free(order);
    ARRAY_FREE(labels);
    map_free(&index_by_label);
    free(is_below);
    return sorted;
}
