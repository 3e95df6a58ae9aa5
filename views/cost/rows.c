/* The flat list, whose rows open into code versions, and the trees. */
#include <math.h>
#include <string.h>

#include "model/core/sort.h"
#include "views/cost/state.h"
#include "views/page/code_text.h"

#define MINOR_SHARE 0.01

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const CostState *state = page->state;
    return state->tree.centers.list.items[cost_row_center(state, row)].name;
}

static void link_versions(CostState *state)
{
    const CostSide *subject = &state->tree.sides[SIDE_SUBJECT];
    size_t centers = state->tree.centers.list.count;
    state->first_version =
        memset(xmalloc(centers, sizeof(VersionId)), 0xFF, centers * sizeof(VersionId));
    state->next_version = xmalloc(subject->trace->versions.count, sizeof(VersionId));
    for (size_t id = subject->trace->versions.count; id-- > 0;) {
        CenterId center = subject->versions[id].center;
        if (center != NO_ID) {
            state->next_version[id] = state->first_version[center];
            state->first_version[center] = (VersionId)id;
        }
    }
}

static void center_children(const Page *page, RowId parent, RowIds *out)
{
    const CostState *state = page->state;
    for (size_t i = 0; parent == ROOT_ROW && i < state->centers.count; i++)
        ARRAY_PUSH(*out, cost_row(ROW_CENTER, state->centers.items[i]));
    for (VersionId id = parent == ROOT_ROW ? NO_ID : state->first_version[(uint32_t)parent];
         id != NO_ID; id = state->next_version[id])
        ARRAY_PUSH(*out, cost_row(ROW_VERSION, id));
}

static bool center_has_versions(const Page *page, RowId row)
{
    const CostState *state = page->state;
    const Center *center = &state->tree.centers.list.items[cost_row_center(state, row)];
    return cost_row_kind(row) == ROW_CENTER && center->kind == METHOD_MANAGED &&
           state->first_version[(uint32_t)row] != NO_ID;
}

static int by_total_then_name(const void *context, uint32_t a, uint32_t b)
{
    const CallTree *tree = context;
    int order =
        COMPARE(tree->by_center[b].total[SIDE_SUBJECT], tree->by_center[a].total[SIDE_SUBJECT]);
    return order ? order
                 : strcmp(tree->centers.list.items[a].name, tree->centers.list.items[b].name);
}

static bool has_weight(const Cost *cost)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        if (cost->self[side] != 0 || fabs(cost->total[side]) > 0)
            return true;
    return false;
}

void cost_list_centers(Page *page, CostState *state)
{
    static const RowSource rows = {center_children, identity, .has_children = center_has_versions,
                                   .detail = cost_detail, .open = cost_open_row};
    const char *filter = query_text(&page->query, &OPTION_FILTER);
    const CallTree *tree = &state->tree;
    link_versions(state);
    for (CenterId id = 0; id < tree->centers.list.count; id++)
        if (has_weight(&tree->by_center[id]) &&
            (!filter || center_matches(&tree->centers.list.items[id], filter)))
            ARRAY_PUSH(state->centers, id);
    sort_ids(state->centers.items, state->centers.count, by_total_then_name, tree);
    cost_add_columns(page);
    page->rows = &rows;
    page->names_methods = tree->centers.grouping == GROUP_BY_METHOD;
}

static void branch_children(const Page *page, RowId parent, RowIds *out)
{
    Branches *branches = &((CostState *)page->state)->branches;
    for (size_t i = 0; parent == ROOT_ROW && i < branches->roots.count; i++)
        ARRAY_PUSH(*out, cost_row(ROW_BRANCH, branches->roots.items[i]));
    const Branch *branch = parent == ROOT_ROW ? NULL : branch_grow(branches, (uint32_t)parent);
    for (uint32_t i = 0; branch && i < branch->child_count; i++)
        ARRAY_PUSH(*out, cost_row(ROW_BRANCH, branch->first_child + i));
}

static bool has_branches(const Page *page, RowId row)
{
    return branch_has_children(&((const CostState *)page->state)->branches, (uint32_t)row);
}

/* With a baseline, the mean of both shares, so that what was removed has a width too. */
static double breadth(const Page *page, RowId row)
{
    const CostState *state = page->state;
    Cost cost = cost_row_cost(state, row);
    double share = fmax(cost_share(state, cost.total, SIDE_SUBJECT), 0);
    return cost_has_baseline(state)
               ? (share + fmax(cost_share(state, cost.total, SIDE_BASE), 0)) / 2
               : share;
}

static bool is_minor(const Page *page, RowId row)
{
    return breadth(page, row) < MINOR_SHARE;
}

static FlameBox flame_box(const Page *page, RowId row, Text *scratch)
{
    const CostState *state = page->state;
    FlameBox box = {.breadth = breadth(page, row)};
    if (!scratch)
        return box;
    const Center *center = &state->tree.centers.list.items[cost_row_center(state, row)];
    Cost cost = cost_row_cost(state, row);
    box.name = center->name + center->parts.type;
    box.shortest_name = center->name + center->parts.member;
    if (cost_has_baseline(state)) {
        double change = cost_share_change(state, cost.total);
        text_add(scratch, cost.total[SIDE_BASE] == 0      ? "new "
                          : cost.total[SIDE_SUBJECT] == 0 ? "gone "
                                                          : "");
        cost_add_points(scratch, change);
        box.tone = change >= MINOR_SHARE    ? TONE_BAD
                   : change <= -MINOR_SHARE ? TONE_GOOD
                                            : TONE_PLAIN;
    } else {
        double by_kind[CODE_KIND_COUNT];
        cost_row_kinds(state, row, by_kind);
        box.tone = code_kind_tone(code_kind_with_most(by_kind));
    }
    box.badge = text_str(scratch);
    return box;
}

/* A whole name picks that center alone, even where it is a part of others. */
static void plant_at(CostState *state, const char *pattern, Direction direction)
{
    const Centers *centers = &state->tree.centers;
    bool *chosen = xcalloc(centers->list.count, sizeof *chosen);
    bool any = false;
    for (size_t id = 0; id < centers->list.count; id++)
        any |= chosen[id] = strcmp(centers->list.items[id].name, pattern) == 0;
    for (size_t id = 0; !any && id < centers->list.count; id++)
        chosen[id] = center_matches(&centers->list.items[id], pattern);
    branches_plant_at(&state->branches, chosen, direction);
    free(chosen);
}

void cost_list_branches(Page *page, CostState *state)
{
    static const RowSource rows = {branch_children,
                                   identity,
                                   .has_children = has_branches,
                                   .detail = cost_detail,
                                   .open = cost_open_row,
                                   .is_minor = is_minor};
    static const RowSource labels = {branch_children, identity, .has_children = has_branches,
                                     .detail = cost_detail, .open = cost_open_row};
    const Query *query = &page->query;
    const char *callers = query_text(query, &OPTION_COST_CALLERS);
    const char *callees = query_text(query, &OPTION_COST_CALLEES);
    link_versions(state);
    if (callers)
        plant_at(state, callers, TOWARD_CALLERS);
    if (callees)
        plant_at(state, callees, TOWARD_CALLEES);
    if (!callers && !callees)
        (query_has(query, &OPTION_COST_BOTTOM_UP) || cost_lists_labels(page)
             ? branches_plant_bottom_up
             : branches_plant_top_down)(&state->branches);
    else if (!state->branches.roots.count)
        page_warn(page, "cost.no-match",
                  "no sampled method matches '%s'; it may have been inlined, so try its caller",
                  callers ? callers : callees);
    page->is_tree = true;
    cost_add_columns(page);
    page->rows = cost_lists_labels(page) ? &labels : &rows;
    page->names_methods = state->tree.centers.grouping == GROUP_BY_METHOD;
    page->open_depth = cost_lists_labels(page) ? 0 : ALL_LEVELS;
    page->screen_depth = callers || callees ? 1 : 0;
    page->flame_box = query_has(query, &OPTION_COST_FLAME) ? flame_box : NULL;
}
