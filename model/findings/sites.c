#include "model/findings/sites.h"

#include "model/core/sort.h"
#include "model/native/chain.h"
#include "model/trace/frame_roles.h"

SiteIndex sites_index(const Trace *trace, const StackFacts *stacks)
{
    return (SiteIndex){trace, stacks, centers_new(GROUP_BY_METHOD, false),
                       xcalloc(trace->methods.count, sizeof(CenterId))};
}

void sites_free_index(SiteIndex *index)
{
    centers_free(&index->centers);
    free(index->center_by_method);
}

MethodId sites_method_at(const SiteIndex *index, StackId stack)
{
    const Trace *trace = index->trace;
    VersionId frame = trace->stacks.nodes.items[stack].version;
    const Method *leaf = trace_method_of(trace, frame);
    if (trace_is_marker(trace, leaf, MARKER_UNKNOWN_PLACE))
        return NO_ID;
    MethodId site = stack_facts_site(&index->stacks[stack]);
    bool is_native_program = site == NO_ID && leaf->kind == METHOD_NATIVE && !leaf->is_stripped;
    return is_native_program ? trace->versions.items[frame].method : site;
}

CenterId sites_center_of(SiteIndex *index, MethodId method)
{
    CenterId *known = &index->center_by_method[method];
    if (!*known)
        *known = 1 + center_of(&index->centers, index->trace, &index->trace->methods.items[method],
                               CODE_UNKNOWN);
    return *known - 1;
}

const char *sites_short_name(SiteIndex *index, MethodId method, Arena *arena)
{
    CenterId id = sites_center_of(index, method);
    const Center *center = &index->centers.list.items[id];
    Text managed = {0};
    ManagedName origin = center->kind == METHOD_NATIVE
                             ? managed_name_of(center->store, slice_of(center->name), &managed)
                             : (ManagedName){0};
    NameParts parts = origin.evidence ? origin.parts : center->parts;
    Slice name = slice_of(origin.evidence ? text_str(&managed) : center->name);
    name = slice_from(slice_until(name, parts.parameters), parts.type);
    name = slice_until(name, slice_find(name, " [state machine]"));
    const char *kept = arena_printf(arena, "%.*s", (int)name.len, name.data);
    text_free(&managed);
    return kept;
}

static SiteCost *site_at(SiteIndex *index, SiteCosts *costs, Map *by_center, StackId stack)
{
    MethodId method = sites_method_at(index, stack);
    if (method == NO_ID)
        return NULL;
    CenterId center = sites_center_of(index, method);
    uint32_t *at = map_slot(by_center, center);
    if (*at == NO_ID) {
        *at = (uint32_t)costs->count;
        ARRAY_PUSH(*costs, (SiteCost){center, .method = method});
    }
    return &costs->items[*at];
}

static int by_falling_weight(const void *a, const void *b)
{
    const SiteCost *left = a;
    const SiteCost *right = b;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : COMPARE(left->center, right->center);
}

static SiteCosts sorted(SiteCosts costs, Map *by_center)
{
    map_free(by_center);
    if (costs.count)
        qsort(costs.items, costs.count, sizeof *costs.items, by_falling_weight);
    return costs;
}

SiteCosts sites_of_stacks(SiteIndex *index, const double *weight_by_stack)
{
    SiteCosts costs = {0};
    Map by_center = {0};
    for (StackId stack = 1; stack < index->trace->stacks.nodes.count; stack++) {
        SiteCost *site =
            weight_by_stack[stack] > 0 ? site_at(index, &costs, &by_center, stack) : NULL;
        if (site)
            site->weight += weight_by_stack[stack];
    }
    return sorted(costs, &by_center);
}

SiteCosts sites_of_events(SiteIndex *index, const CostProfile *profile)
{
    SiteCosts costs = {0};
    Map by_center = {0};
    Map by_pair = {0};
    double *of_pair = xcalloc(profile->by_label.count, sizeof *of_pair);
    for (uint32_t i = 0; i < profile->by_label.count; i++) {
        const LabelCost *cost = &profile->by_label.items[i];
        SiteCost *site = cost->is_apart ? NULL : site_at(index, &costs, &by_center, cost->stack);
        if (!site)
            continue;
        uint32_t *pair = map_slot(&by_pair, map_pair(site->center, cost->label));
        *pair = *pair == NO_ID ? i : *pair;
        of_pair[*pair] += cost->weight;
        site->weight += cost->weight;
        site->count += cost->tally.count;
        if (of_pair[*pair] > site->label_weight) {
            site->label = cost->label;
            site->label_weight = of_pair[*pair];
        }
    }
    free(of_pair);
    map_free(&by_pair);
    return sorted(costs, &by_center);
}

double sites_weight_of(const SiteCosts *costs, CenterId center)
{
    for (size_t i = 0; i < costs->count; i++)
        if (costs->items[i].center == center)
            return costs->items[i].weight;
    return 0;
}

/* Whether its callee, which may be NO_ID, says more: as a native library's function does below the
 * runtime's nameless code, or a sort below LINQ. */
static bool only_passes_on(const Trace *trace, const Method *method, MethodId callee)
{
    Slice name = names_slice(trace->names, method->name);
    if (frame_is_il_stub(name))
        return true;
    const Method *inner = callee == NO_ID ? NULL : &trace->methods.items[callee];
    if (inner && frame_is_native_runtime(trace, method))
        return inner->kind == METHOD_NATIVE && !frame_is_native_runtime(trace, inner) &&
               !slice_is(names_slice(trace->names, inner->module), "vmlinux");
    return inner && inner->kind == METHOD_MANAGED &&
           (slice_starts(name, "System.Linq.Enumerable.") || slice_starts(name, "System.Lazy<"));
}

MethodId sites_main_callee(SiteIndex *index, const double *weights, const SiteCost *site)
{
    const Trace *trace = index->trace;
    const StackNode *nodes = trace->stacks.nodes.items;
    double *by_method = xcalloc(trace->methods.count, sizeof *by_method);
    MethodId main = NO_ID;
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MethodId own = weights[stack] > 0 ? sites_method_at(index, stack) : NO_ID;
        if (own == NO_ID || sites_center_of(index, own) != site->center)
            continue;
        MethodId callee = NO_ID;
        StackId at = stack; /* ends empty on the other threads of a parallel loop */
        for (; at && trace->versions.items[nodes[at].version].method != own; at = nodes[at].caller)
            if (!only_passes_on(trace, trace_method_of(trace, nodes[at].version), callee))
                callee = trace->versions.items[nodes[at].version].method;
        if (at && callee != NO_ID && 2 * (by_method[callee] += weights[stack]) > site->weight)
            main = callee;
    }
    free(by_method);
    return main;
}
