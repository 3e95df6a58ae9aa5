#include "model/cost/call_tree.h"

#include <math.h>
#include <string.h>

enum { RULE_KNOWN = 1, RULE_FOLD = 2, RULE_HIDE = 4, RULE_FOCUS = 8, RULE_CUT = 16 };

/* One side on its way into the tree. The arrays are by stack id, but for `version_rules`. */
typedef struct {
    CallTree *tree;
    int side;
    CostSide *figures;
    const StackNode *nodes;
    size_t count;
    const StackRules *rules;
    Centers methods; /* patterns name methods as the list shows them, even in a grouped tree */
    uint8_t *version_rules, *stack_rules;
    double *self, *total;
} Import;

CallTree call_tree_new(Centers centers)
{
    CallTree tree = {.centers = centers};
    ARRAY_PUSH(tree.calls, (Call){.first_child = NO_ID, .next_sibling = NO_ID, .center = NO_ID});
    return tree;
}

static bool version_matches(Import *import, VersionId version, const char *const *patterns,
                            size_t count)
{
    const Trace *trace = import->figures->trace;
    Centers *tables[] = {&import->methods, &import->tree->centers};
    for (size_t i = 0; i < count; i++) {
        if (trace_method_matches(trace, trace_method_of(trace, version), patterns[i]))
            return true;
        for (size_t table = 0; table < COUNT_OF(tables); table++) {
            CenterId center =
                center_of_version(tables[table], trace, version, &import->figures->platform);
            if (center_matches(&tables[table]->list.items[center], patterns[i]))
                return true;
        }
    }
    return false;
}

static uint8_t rules_of_version(Import *import, VersionId version)
{
    const StackRules *rules = import->rules;
    const Trace *trace = import->figures->trace;
    uint8_t *known = &import->version_rules[version];
    if (!*known) {
        *known = RULE_KNOWN;
        *known |=
            version_matches(import, version, rules->fold.items, rules->fold.count) ? RULE_FOLD : 0;
        *known |=
            version_matches(import, version, rules->hide.items, rules->hide.count) ? RULE_HIDE : 0;
        *known |=
            !rules->focus || version_matches(import, version, &rules->focus, 1) ? RULE_FOCUS : 0;
        *known |= trace_is_marker(trace, trace_method_of(trace, version), MARKER_CUT_STACK)
                      ? RULE_CUT
                      : 0;
    }
    return *known;
}

/* Leaves in `self` and `total` only what enters the tree. A stack that holds nothing gets NAN. */
static void apply_rules(Import *import, const double *weights)
{
    CostSide *figures = import->figures;
    for (size_t stack = 1; stack < import->count; stack++) {
        StackNode node = import->nodes[stack];
        uint8_t inherited = import->stack_rules[node.caller] & (RULE_HIDE | RULE_FOCUS | RULE_CUT);
        uint8_t rules = rules_of_version(import, node.version) | inherited;
        double weight = weights[stack];
        import->stack_rules[stack] = rules;
        import->total[stack] = NAN;
        if (weight == 0)
            continue;
        if (rules & RULE_HIDE) {
            figures->hidden += weight;
            continue;
        }
        figures->whole += weight;
        figures->cut += rules & RULE_CUT ? weight : 0;
        figures->unplaced +=
            trace_is_marker(figures->trace, trace_method_of(figures->trace, node.version),
                            MARKER_UNKNOWN_PLACE)
                ? weight
                : 0;
        figures->unresolved +=
            center_is_unresolved(&import->tree->centers, figures->trace, node.version) ? weight : 0;
        if (rules & RULE_FOCUS)
            import->total[stack] = import->self[stack] = weight;
    }
    for (size_t stack = import->count; stack-- > 1;) {
        StackId caller = import->nodes[stack].caller;
        if (isnan(import->total[stack]))
            continue;
        import->total[caller] =
            import->total[stack] + (isnan(import->total[caller]) ? 0 : import->total[caller]);
        if (import->stack_rules[stack] & RULE_FOLD) {
            import->self[caller] += import->self[stack];
            import->self[stack] = 0;
        }
    }
}

static CallId child_call(CallTree *tree, CallId parent, CenterId center)
{
    uint32_t *id = map_slot(&tree->by_parent_and_center, map_pair(parent, center));
    if (*id == NO_ID) {
        *id = (CallId)tree->calls.count;
        Call call = {.parent = parent,
                     .first_child = NO_ID,
                     .next_sibling = tree->calls.items[parent].first_child,
                     .center = center};
        ARRAY_PUSH(tree->calls, call);
        tree->calls.items[parent].first_child = *id;
    }
    return *id;
}

static void place_stacks(Import *import)
{
    CallTree *tree = import->tree;
    CallId *calls = xcalloc(import->count, sizeof *calls);
    for (StackId stack = 1; stack < import->count; stack++) {
        StackNode node = import->nodes[stack];
        CallId parent = calls[stack] = calls[node.caller];
        if (isnan(import->total[stack]) || import->stack_rules[stack] & RULE_FOLD)
            continue;
        VersionCost *version = &import->figures->versions[node.version];
        if (version->center == NO_ID)
            version->center = center_of_version(&tree->centers, import->figures->trace,
                                                node.version, &import->figures->platform);
        version->self += import->self[stack];
        /* Calls within one group, or one stripped library, are no steps of the tree. */
        bool within_group = (tree->centers.list.items[version->center].is_group ||
                             trace_method_of(import->figures->trace, node.version)->is_stripped) &&
                            tree->calls.items[parent].center == version->center;
        if (!within_group)
            calls[stack] = child_call(tree, parent, version->center);
        Call *call = &tree->calls.items[calls[stack]];
        call->cost.self[import->side] += import->self[stack];
        if (!within_group && import->side == SIDE_SUBJECT) {
            tree->next_stack[stack] = call->first_stack;
            call->first_stack = stack;
        }
    }
    if (import->self[EMPTY_STACK] != 0) {
        CallId all_folded =
            child_call(tree, ROOT_CALL, center_of_marker(&tree->centers, "[folded]"));
        tree->calls.items[all_folded].cost.self[import->side] += import->self[EMPTY_STACK];
    }
    free(calls);
}

static void total_versions(Import *import)
{
    const Trace *trace = import->figures->trace;
    bool *repeats = stacks_find_repeats(import->nodes, import->count, NULL, trace->versions.count);
    for (size_t stack = 1; stack < import->count; stack++)
        if (!repeats[stack] && !isnan(import->total[stack]))
            import->figures->versions[import->nodes[stack].version].total +=
                trace->has_stacks ? import->total[stack] : NAN;
    free(repeats);
}

void call_tree_add(CallTree *tree, int side, const CostProfile *profile, Platform platform,
                   const double *weights, const StackRules *rules)
{
    const Trace *trace = profile->trace;
    CostSide *figures = &tree->sides[side];
    *figures = (CostSide){.trace = trace,
                          .measure = profile->measure,
                          .platform = platform,
                          .versions = xcalloc(trace->versions.count, sizeof(VersionCost))};
    for (size_t i = 0; i < trace->versions.count; i++)
        figures->versions[i].center = NO_ID;
    size_t count = trace->stacks.nodes.count;
    Import import = {tree,
                     side,
                     figures,
                     trace->stacks.nodes.items,
                     count,
                     rules,
                     .methods = centers_new(GROUP_BY_METHOD, tree->centers.raw),
                     .version_rules = xcalloc(trace->versions.count, 1),
                     .stack_rules = xcalloc(count, 1),
                     .self = xcalloc(count, sizeof(double)),
                     .total = xcalloc(count, sizeof(double))};
    if (side == SIDE_SUBJECT) {
        tree->stack_totals = import.total;
        tree->next_stack = xcalloc(count, sizeof *tree->next_stack);
    }
    apply_rules(&import, weights);
    place_stacks(&import);
    total_versions(&import);
    if (side != SIDE_SUBJECT)
        free(import.total);
    free(import.self);
    free(import.stack_rules);
    free(import.version_rules);
    centers_free(&import.methods);
}

/* Without stacks, a total is known only where the export states one, and for the whole export. */
static bool stated_totals_hold(const CallTree *tree, int side)
{
    const CostSide *figures = &tree->sides[side];
    return figures->trace && tree->centers.grouping == GROUP_BY_METHOD &&
           figures->trace->stated_totals.count &&
           fabs(figures->whole - measure_total(figures->measure)) <= 1e-9 * fabs(figures->whole);
}

static CenterId stated_center(CallTree *tree, const Trace *trace, size_t index)
{
    return center_of(&tree->centers, trace,
                     &trace->methods.items[trace->stated_totals.items[index].method], CODE_UNKNOWN);
}

static void use_stated_totals(CallTree *tree, int side)
{
    const Trace *trace = tree->sides[side].trace;
    for (size_t center = 0; center < tree->centers.list.count; center++)
        tree->by_center[center].total[side] = NAN;
    for (size_t i = 0, count = stated_totals_hold(tree, side) ? trace->stated_totals.count : 0;
         i < count; i++) {
        double *total = &tree->by_center[stated_center(tree, trace, i)].total[side];
        /* Totals of one name may overlap, so the largest is all that is sure. */
        *total = fmax(*total, trace->stated_totals.items[i].weight);
    }
}

void call_tree_finish(CallTree *tree)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        for (size_t i = 0, count = stated_totals_hold(tree, side)
                                       ? tree->sides[side].trace->stated_totals.count
                                       : 0;
             i < count; i++)
            stated_center(tree, tree->sides[side].trace, i);
    tree->by_center = xcalloc(tree->centers.list.count, sizeof *tree->by_center);

    Call *calls = tree->calls.items;
    StackNode *shape = xmalloc(tree->calls.count, sizeof *shape);
    for (size_t id = 0; id < tree->calls.count; id++)
        shape[id] = (StackNode){calls[id].parent, calls[id].center};
    bool *repeats = stacks_find_repeats(shape, tree->calls.count, NULL, tree->centers.list.count);
    for (size_t id = tree->calls.count; id-- > 1;) {
        Call *call = &calls[id];
        call->recursive = repeats[id];
        for (int side = 0; side < SIDE_COUNT; side++) {
            call->cost.total[side] += call->cost.self[side];
            calls[call->parent].cost.total[side] += call->cost.total[side];
            tree->by_center[call->center].self[side] += call->cost.self[side];
            tree->by_center[call->center].total[side] +=
                call->recursive ? 0 : call->cost.total[side];
        }
    }
    free(shape);
    free(repeats);
    for (int side = 0; side < SIDE_COUNT; side++)
        if (tree->sides[side].trace && !tree->sides[side].trace->has_stacks)
            use_stated_totals(tree, side);
    map_free(&tree->by_parent_and_center);
}

void call_tree_add_kinds(const CallTree *tree, CallId call, double by_kind[CODE_KIND_COUNT])
{
    const CostSide *subject = &tree->sides[SIDE_SUBJECT];
    const Trace *trace = subject->trace;
    for (StackId stack = tree->calls.items[call].first_stack; stack != EMPTY_STACK;
         stack = tree->next_stack[stack])
        by_kind[platform_kind(&subject->platform,
                              &trace->versions.items[trace->stacks.nodes.items[stack].version])] +=
            tree->stack_totals[stack];
}

void call_tree_free(CallTree *tree)
{
    centers_free(&tree->centers);
    for (int side = 0; side < SIDE_COUNT; side++)
        free(tree->sides[side].versions);
    ARRAY_FREE(tree->calls);
    map_free(&tree->by_parent_and_center);
    free(tree->by_center);
    free(tree->stack_totals);
    free(tree->next_stack);
}
