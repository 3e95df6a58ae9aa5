#include "model/runtime/heap_reach.h"

#include <string.h>

#include "model/core/map.h"
#include "model/core/work.h"
#include "model/runtime/heap_retained.h"

enum { LONGEST_CYCLE = 8 };

typedef struct {
    HeapPath path;
    uint32_t type, parent;
} Group;

typedef struct {
    const HeapDump *dump;
    uint32_t *holder;
    uint32_t *queue, *queued_group;
    size_t queued;
    ARRAY(Group) groups;
    Map by_root, by_parent;
} ReachSearch;

static uint32_t add_group(ReachSearch *search, uint32_t object, uint32_t parent, uint32_t root)
{
    ARRAY_PUSH(
        search->groups,
        (Group){{.nearest = object, .root = root}, search->dump->type_of.items[object], parent});
    return (uint32_t)search->groups.count - 1;
}

/* A list or a tree repeats its steps, and all its levels count as one group. */
static uint32_t repeated_group(const ReachSearch *search, uint32_t parent, uint32_t type)
{
    const Group *groups = search->groups.items;
    if (groups[parent].type == type)
        return parent;
    uint32_t at = parent;
    for (int i = 0; i < LONGEST_CYCLE && groups[at].parent != NO_ID; i++, at = groups[at].parent)
        if (groups[at].type == type && groups[groups[at].parent].type == groups[parent].type)
            return at;
    return NO_ID;
}

static uint32_t group_below(ReachSearch *search, uint32_t parent, uint32_t object)
{
    uint32_t type = search->dump->type_of.items[object];
    uint32_t *group = map_slot(&search->by_parent, map_pair(parent, type));
    if (*group != NO_ID)
        return *group;
    *group = repeated_group(search, parent, type);
    if (*group == NO_ID)
        *group = add_group(search, object, parent, search->groups.items[parent].path.root);
    else
        search->groups.items[*group].path.is_chain = true;
    return *group;
}

static void reach_object(ReachSearch *search, uint32_t object, uint32_t holder, uint32_t group)
{
    search->holder[object] = holder;
    search->queue[search->queued] = object;
    search->queued_group[search->queued++] = group;
    search->groups.items[group].path.count++;
    search->groups.items[group].path.bytes += heap_object_size(search->dump, object);
}

static void reach_roots(ReachSearch *search, RootKind kind)
{
    const HeapDump *dump = search->dump;
    for (uint32_t i = 0; i < dump->roots.count; i++) {
        const HeapRoot *root = &dump->roots.items[i];
        if (root->kind != kind || search->holder[root->object] != NO_ID)
            continue;
        uint32_t *group =
            map_slot(&search->by_root, map_pair(root->field, dump->type_of.items[root->object]));
        if (*group == NO_ID)
            *group = add_group(search, root->object, NO_ID, i);
        reach_object(search, root->object, root->object, *group);
    }
    map_free(&search->by_root);
}

static void keep_if_larger(TypePaths *type, HeapPath path)
{
    type->reached += path.count;
    for (size_t i = 0; i < PATHS_PER_TYPE; i++) {
        if (!type->paths[i].count || path.bytes > type->paths[i].bytes) {
            HeapPath displaced = type->paths[i];
            type->paths[i] = path;
            path = displaced;
        }
    }
}

static void find_paths(const HeapDump *dump, HeapReach *reach)
{
    size_t bytes = (dump->objects + 1) * sizeof(uint32_t);
    reach->holder = memset(xmalloc(1, bytes), 0xFF, bytes);
    ReachSearch search = {dump, reach->holder, .queue = xmalloc(1, bytes),
                          .queued_group = xmalloc(1, bytes)};
    for (RootKind kind = ROOT_STATIC; kind <= ROOT_OTHER; kind++)
        reach_roots(&search, kind);
    for (size_t next = 0; next < search.queued && work_is_kept(next, dump->objects); next++) {
        uint32_t object = search.queue[next];
        const uint32_t *range = &dump->first_target.items[object];
        for (uint32_t i = range[0]; i < range[1]; i++) {
            uint32_t target = dump->targets.items[i];
            if (reach->holder[target] == NO_ID)
                reach_object(&search, target, object,
                             group_below(&search, search.queued_group[next], target));
        }
    }
    for (size_t i = 0; i < search.groups.count; i++)
        keep_if_larger(&reach->by_type[search.groups.items[i].type], search.groups.items[i].path);
    free(search.queue);
    free(search.queued_group);
    ARRAY_FREE(search.groups);
    map_free(&search.by_parent);
}

static void free_reach(HeapReach *reach)
{
    free(reach->holder);
    free(reach->by_type);
    free(reach->retained_by_type);
    free(reach->retained_by_root);
    free(reach);
}

const HeapReach *heap_reach(HeapDump *dump)
{
    if (dump->reach && dump->reach->is_partial && work_state() != WORK_DISCARDED)
        free_reach(dump->reach);
    else if (dump->gap || dump->reach)
        return dump->reach;
    HeapReach *reach = dump->reach = xcalloc(1, sizeof *reach);
    dump->free_reach = free_reach;
    reach->by_type = xcalloc(dump->types.count + 1, sizeof *reach->by_type);
    reach->retained_by_type = xcalloc(dump->types.count + 1, sizeof(uint64_t));
    reach->retained_by_root = xcalloc(dump->roots.count + 1, sizeof(uint64_t));
    heap_measure_retained(dump, reach->retained_by_type, reach->retained_by_root);
    find_paths(dump, reach);
    reach->is_partial = work_state() == WORK_DISCARDED;
    return reach;
}

void heap_path_steps(const HeapDump *dump, const HeapPath *path, PathSteps *out)
{
    const uint32_t *holder = dump->reach->holder;
    for (uint32_t object = path->nearest;; object = holder[object]) {
        uint32_t type = dump->type_of.items[object];
        if (object != path->nearest && ARRAY_LAST(*out).type == type)
            ARRAY_LAST(*out).repeats++;
        else
            ARRAY_PUSH(*out, (PathStep){type, 1});
        if (holder[object] == object)
            return;
    }
}
