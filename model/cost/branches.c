#include "model/cost/branches.h"

#include "model/core/sort.h"

typedef ARRAY(Strand) Strands;

typedef struct {
    const CallTree *tree;
    const Strand *strands;
} StrandOrder;

static int by_center(const void *context, uint32_t a, uint32_t b)
{
    const StrandOrder *order = context;
    const Call *calls = order->tree->calls.items;
    return COMPARE(calls[order->strands[a].call].center, calls[order->strands[b].call].center);
}

static void add_strand(Branches *branches, Branch *branch, Strand strand)
{
    const Call *calls = branches->tree->calls.items;
    const Cost *cost =
        &calls[branch->direction == TOWARD_CALLERS ? strand.origin : strand.call].cost;
    for (int side = 0; side < SIDE_COUNT; side++) {
        branch->cost.total[side] += branch->weighs_self ? cost->self[side] : cost->total[side];
        branch->cost.self[side] +=
            branch->direction == TOWARD_CALLEES || branch->is_root ? cost->self[side] : 0;
    }
    branch->strand_count++;
    ARRAY_PUSH(branches->strands, strand);
}

/* Appends a branch like `model` for each center among the strands, which it frees. */
static void split_by_center(Branches *branches, Strands *strands, Branch model)
{
    uint32_t *order =
        sort_new_ids(strands->count, by_center, &(StrandOrder){branches->tree, strands->items});
    for (size_t i = 0; i < strands->count; i++) {
        Strand strand = strands->items[order[i]];
        CenterId center = branches->tree->calls.items[strand.call].center;
        if (i == 0 || center != model.center) {
            model.center = center;
            model.first_strand = branches->strands.count;
            if (model.is_root)
                ARRAY_PUSH(branches->roots, (uint32_t)branches->list.count);
            ARRAY_PUSH(branches->list, model);
        }
        add_strand(branches, &ARRAY_LAST(branches->list), strand);
    }
    free(order);
    ARRAY_FREE(*strands);
}

static void add_callees(const CallTree *tree, CallId caller, Strands *out)
{
    for (CallId call = tree->calls.items[caller].first_child; call != NO_ID;
         call = tree->calls.items[call].next_sibling)
        ARRAY_PUSH(*out, (Strand){call, call});
}

void branches_plant_top_down(Branches *branches)
{
    Strands strands = {0};
    add_callees(branches->tree, ROOT_CALL, &strands);
    split_by_center(branches, &strands, (Branch){.direction = TOWARD_CALLEES, .is_root = true});
}

void branches_plant_bottom_up(Branches *branches)
{
    Strands strands = {0};
    for (CallId id = 1; id < branches->tree->calls.count; id++) {
        const Cost *cost = &branches->tree->calls.items[id].cost;
        if (cost->self[SIDE_SUBJECT] != 0 || cost->self[SIDE_BASE] != 0)
            ARRAY_PUSH(strands, (Strand){id, id});
    }
    split_by_center(branches, &strands,
                    (Branch){.direction = TOWARD_CALLERS, .is_root = true, .weighs_self = true});
}

void branches_plant_at(Branches *branches, const bool *centers, Direction direction)
{
    Strands strands = {0};
    for (CallId id = 1; id < branches->tree->calls.count; id++) {
        const Call *call = &branches->tree->calls.items[id];
        if (centers[call->center] && !call->recursive)
            ARRAY_PUSH(strands, (Strand){id, id});
    }
    size_t first = branches->list.count;
    split_by_center(branches, &strands, (Branch){.direction = direction, .is_root = true});
    /* Toward callees, the self of recursive calls shows further down; toward callers, only here. */
    for (size_t i = first; direction == TOWARD_CALLERS && i < branches->list.count; i++)
        branches->list.items[i].cost = branches->tree->by_center[branches->list.items[i].center];
}

bool branch_has_children(const Branches *branches, uint32_t branch)
{
    const Branch *which = &branches->list.items[branch];
    for (size_t i = 0; i < which->strand_count; i++) {
        const Call *call =
            &branches->tree->calls.items[branches->strands.items[which->first_strand + i].call];
        if (which->direction == TOWARD_CALLEES ? call->first_child != NO_ID
                                               : call->parent != ROOT_CALL)
            return true;
    }
    return false;
}

const Branch *branch_grow(Branches *branches, uint32_t branch)
{
    Branch parent = branches->list.items[branch];
    if (parent.grown)
        return &branches->list.items[branch];
    Strands strands = {0};
    for (size_t i = 0; i < parent.strand_count; i++) {
        Strand strand = branches->strands.items[parent.first_strand + i];
        CallId caller = branches->tree->calls.items[strand.call].parent;
        if (parent.direction == TOWARD_CALLEES)
            add_callees(branches->tree, strand.call, &strands);
        else if (caller != ROOT_CALL)
            ARRAY_PUSH(strands, (Strand){caller, strand.origin});
    }
    parent.grown = true;
    parent.first_child = (uint32_t)branches->list.count;
    split_by_center(branches, &strands,
                    (Branch){.direction = parent.direction, .weighs_self = parent.weighs_self});
    parent.child_count = (uint32_t)branches->list.count - parent.first_child;
    branches->list.items[branch] = parent;
    return &branches->list.items[branch];
}

void branches_free(Branches *branches)
{
    ARRAY_FREE(branches->list);
    ARRAY_FREE(branches->strands);
    ARRAY_FREE(branches->roots);
}
