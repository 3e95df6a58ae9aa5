#include "model/cost/call_tree.h"

#include <math.h>
#include <string.h>

#include "model/trace/frame_roles.h"
#include "model/trace/user_code.h"

enum {
    RULE_KNOWN = 1,
    RULE_FOLD = 2,
    RULE_HIDE = 4,
    RULE_FOCUS = 8,
    RULE_CUT = 16,
    RULE_SKIP = 32,
    RULE_DISOWN = 64, /* what folds into it is not its callers' */
};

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
    CallId *ends; /* where a stack's own samples went */
    bool *others; /* by method, with the rule `mine` */
    const char *focus;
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

static bool is_others_code(const Import *import, MethodId id)
{
    return import->others && import->others[id];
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
            !import->focus || version_matches(import, version, &import->focus, 1) ? RULE_FOCUS : 0;
        *known |= is_others_code(import, trace->versions.items[version].method) ? RULE_FOLD : 0;
        if (rules->mine && frame_is_request_pipeline(trace, trace_method_of(trace, version)))
            *known |= RULE_DISOWN;
        if (rules->skips_plumbing &&
            frame_is_async_plumbing(trace, trace_method_of(trace, version)) &&
            !version_matches(import, version, rules->kept.items, rules->kept.count))
            *known |= RULE_SKIP;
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
    for (size_t stack = 1; stack < import->count && work_is_kept(stack - 1, import->count);
         stack++) {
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
        if (center_is_unresolved(&import->tree->centers, figures->trace, node.version) &&
            !is_others_code(import, figures->trace->versions.items[node.version].method))
            figures->unresolved += weight;
        if (rules & RULE_FOCUS)
            import->total[stack] = import->self[stack] = weight;
    }
    for (size_t stack = import->count;
         stack-- > 1 && work_is_kept(import->count - 1 - stack, import->count);) {
        StackId caller = import->nodes[stack].caller;
        if (isnan(import->total[stack]))
            continue;
        import->total[caller] =
            import->total[stack] + (isnan(import->total[caller]) ? 0 : import->total[caller]);
        if (import->stack_rules[stack] & RULE_FOLD) {
            import->self[import->stack_rules[stack] & RULE_DISOWN ? EMPTY_STACK : caller] +=
                import->self[stack];
            import->self[stack] = 0;
        }
    }
}

/* Most calls come right after their parents, where they are found without the map. */
static CallId child_call(CallTree *tree, CallId parent, CenterId center)
{
    CallId id = (CallId)tree->calls.count;
    if (parent + 1 < id) {
        const Call *next = &tree->calls.items[parent + 1];
        if (next->parent == parent && next->center == center)
            return parent + 1;
        uint32_t *known = map_slot(&tree->by_parent_and_center, map_pair(parent, center));
        if (*known != NO_ID)
            return *known;
        *known = id;
    }
    Call call = {.parent = parent,
                 .first_child = NO_ID,
                 .next_sibling = tree->calls.items[parent].first_child,
                 .center = center};
    ARRAY_PUSH(tree->calls, call);
    return tree->calls.items[parent].first_child = id;
}

static void place_stacks(Import *import)
{
    CallTree *tree = import->tree;
    CallId *calls = xcalloc(import->count, sizeof *calls);
    for (StackId stack = 1; stack < import->count && work_is_kept(stack - 1, import->count);
         stack++) {
        StackNode node = import->nodes[stack];
        CallId parent = calls[stack] = calls[node.caller];
        bool is_skipped = import->stack_rules[stack] & RULE_SKIP;
        import->ends[stack] =
            import->stack_rules[stack] & RULE_DISOWN ? ROOT_CALL : import->ends[node.caller];
        if (isnan(import->total[stack]) || import->stack_rules[stack] & RULE_FOLD ||
            (is_skipped && import->self[stack] == 0))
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
        import->ends[stack] = within_group ? parent : child_call(tree, parent, version->center);
        calls[stack] = is_skipped ? parent : import->ends[stack];
        Call *call = &tree->calls.items[import->ends[stack]];
        call->cost.self[import->side] += import->self[stack];
        if (!within_group && import->side == SIDE_SUBJECT) {
            tree->next_stack[stack] = call->first_stack;
            call->first_stack = stack;
        }
    }
    if (import->self[EMPTY_STACK] != 0) {
        const char *name = import->rules->mine ? NOT_MINE_CENTER : "[folded]";
        CallId all_folded = child_call(tree, ROOT_CALL, center_of_marker(&tree->centers, name));
        tree->calls.items[all_folded].cost.self[import->side] += import->self[EMPTY_STACK];
        import->ends[EMPTY_STACK] = all_folded;
    }
    free(calls);
}

/* The center of each of the profile's labelled costs. The caller frees them. */
static CenterId *label_centers(Centers *centers, const CostProfile *profile)
{
    const Trace *trace = profile->trace;
    Map method_by_name = {0};
    Map center_by_label = {0};
    for (MethodId id = 0; profile->measure->kind == MEASURE_JIT && id < trace->methods.count; id++)
        map_put(&method_by_name, trace->methods.items[id].name, id);
    CenterId *found = xmalloc(profile->by_label.count, sizeof *found);
    for (size_t i = 0; i < profile->by_label.count; i++) {
        NameId label = profile->by_label.items[i].label;
        MethodId method = map_get(&method_by_name, label);
        uint32_t *center = map_slot(&center_by_label, label);
        if (*center == NO_ID)
            *center = center_of_label(centers, trace, label,
                                      method == NO_ID ? NULL : &trace->methods.items[method]);
        found[i] = *center;
    }
    map_free(&method_by_name);
    map_free(&center_by_label);
    return found;
}

/* Where labels are frames, they can be hidden and focused on. Gives the weights of the stacks that
 * remain, for the caller to free, and takes the center from each cost that is left out. */
static double *choose_labels(Import *import, const CostProfile *profile, bool apart,
                             CenterId *centers)
{
    const Center *all = import->tree->centers.list.items;
    const char *focus = NULL;
    for (size_t i = 0; import->focus && !focus && i < profile->by_label.count; i++)
        focus = center_matches(&all[centers[i]], import->focus) ? import->focus : NULL;
    import->focus = focus ? NULL : import->focus;
    double *weights = xcalloc(import->count, sizeof *weights);
    for (size_t i = 0; i < profile->by_label.count; i++) {
        const LabelCost *cost = &profile->by_label.items[i];
        if (cost->is_apart != apart)
            continue;
        bool hidden = false;
        for (size_t n = 0; n < import->rules->hide.count; n++)
            hidden |= center_matches(&all[centers[i]], import->rules->hide.items[n]);
        bool enters = !hidden && (!focus || center_matches(&all[centers[i]], focus));
        *(enters   ? &weights[cost->stack]
          : hidden ? &import->figures->hidden
                   : &import->figures->whole) += cost->weight;
        centers[i] = enters ? centers[i] : NO_ID;
    }
    return weights;
}

/* With `centers`, each cost moves on from its call to a callee that is its label. */
static void place_labels(Import *import, const CostProfile *profile, bool apart,
                         const CenterId *centers)
{
    CallTree *tree = import->tree;
    for (size_t id = 0; centers && id < tree->calls.count; id++)
        tree->calls.items[id].cost.self[import->side] = 0;
    for (size_t i = 0; i < profile->by_label.count; i++) {
        const LabelCost *cost = &profile->by_label.items[i];
        if (cost->is_apart != apart || (centers && centers[i] == NO_ID) ||
            isnan(import->total[cost->stack]) ||
            (import->stack_rules[cost->stack] & (RULE_HIDE | RULE_FOCUS)) != RULE_FOCUS)
            continue;
        CallId call = import->ends[cost->stack];
        call = call == ROOT_CALL ? import->ends[EMPTY_STACK] : call;
        if (centers) {
            call = child_call(tree, call, centers[i]);
            tree->calls.items[call].cost.self[import->side] += cost->weight;
        }
        ARRAY_PUSH(import->figures->labels,
                   (CallLabel){call, cost->label, cost->weight, cost->tally});
    }
}

static void total_versions(Import *import)
{
    const Trace *trace = import->figures->trace;
    bool *repeats = stacks_find_repeats(import->nodes, import->count, NULL, trace->versions.count);
    for (size_t stack = 1; stack < import->count && work_is_kept(stack - 1, import->count); stack++)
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
                     .total = xcalloc(count, sizeof(double)),
                     .ends = xcalloc(count, sizeof(CallId)),
                     .others = rules->mine ? user_code_others(trace) : NULL,
                     .focus = rules->focus};
    if (side == SIDE_SUBJECT) {
        tree->stack_totals = import.total;
        tree->next_stack = xcalloc(count, sizeof *tree->next_stack);
    }
    bool apart = weights == profile->waits;
    CenterId *labels =
        tree->centers.grouping == GROUP_BY_LABEL ? label_centers(&tree->centers, profile) : NULL;
    double *chosen = labels ? choose_labels(&import, profile, apart, labels) : NULL;
    apply_rules(&import, chosen ? chosen : weights);
    place_stacks(&import);
    place_labels(&import, profile, apart, labels);
    free(chosen);
    free(labels);
    free(import.ends);
    free(import.others);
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
    for (size_t id = tree->calls.count;
         id-- > 1 && work_is_kept(tree->calls.count - 1 - id, tree->calls.count);) {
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
    for (int side = 0; side < SIDE_COUNT; side++) {
        free(tree->sides[side].versions);
        ARRAY_FREE(tree->sides[side].labels);
    }
    ARRAY_FREE(tree->calls);
    map_free(&tree->by_parent_and_center);
    free(tree->by_center);
    free(tree->stack_totals);
    free(tree->next_stack);
}
