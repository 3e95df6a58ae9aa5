/* Dominators by the Semi-NCA method, without recursion: a linked list is as deep as it is long.
 * Vertices are numbered in depth-first order, and vertex 0 stands for all roots. */
#include "model/runtime/heap_retained.h"

#include "model/core/work.h"

#include <string.h>

typedef struct {
    const HeapDump *dump;
    uint32_t count;
    uint32_t *vertex_of; /* by object; 0 when no root reaches it */
    uint32_t *object_of;
    uint32_t *above; /* the parent in the search, and later the immediate dominator */
} Tree;

/* Each pass asks before its first step, so none runs on what a discarded one left. */
static bool goes_on(const Tree *tree, uint32_t done)
{
    return work_is_kept(done, tree->count);
}

static uint32_t visit(Tree *tree, uint32_t object, uint32_t parent, uint32_t *next_target)
{
    uint32_t vertex = tree->vertex_of[object] = tree->count++;
    tree->object_of[vertex] = object;
    tree->above[vertex] = parent;
    next_target[vertex] = tree->dump->first_target.items[object];
    return vertex;
}

static void number_vertices(Tree *tree)
{
    const HeapDump *dump = tree->dump;
    uint32_t *next_target = xmalloc(dump->objects + 1, sizeof *next_target);
    for (size_t i = 0; i < dump->roots.count && work_is_kept(i, dump->roots.count); i++) {
        uint32_t root = dump->roots.items[i].object;
        uint32_t vertex = tree->vertex_of[root] ? 0 : visit(tree, root, 0, next_target);
        for (size_t step = 1; vertex; step++) {
            if (step % WORK_STRIDE == 0 &&
                work_report(tree->count, dump->objects) == WORK_DISCARDED)
                break;
            if (next_target[vertex] == dump->first_target.items[tree->object_of[vertex] + 1]) {
                vertex = tree->above[vertex];
                continue;
            }
            uint32_t target = dump->targets.items[next_target[vertex]++];
            if (!tree->vertex_of[target])
                vertex = visit(tree, target, vertex, next_target);
        }
    }
    free(next_target);
}

/* The vertices that refer to vertex n are those from first[n] up to first[n + 1]. */
typedef struct {
    uint32_t *first, *vertices;
} Referrers;

static Referrers find_referrers(const Tree *tree)
{
    const HeapDump *dump = tree->dump;
    Referrers referrers = {xcalloc((size_t)tree->count + 1, sizeof(uint32_t)),
                           xmalloc(dump->targets.count + 1, sizeof(uint32_t))};
    for (int filling = 0; filling < 2; filling++) {
        for (uint32_t vertex = 1; vertex < tree->count && goes_on(tree, vertex - 1); vertex++) {
            const uint32_t *range = &dump->first_target.items[tree->object_of[vertex]];
            for (uint32_t i = range[0]; i < range[1]; i++) {
                uint32_t *first = &referrers.first[tree->vertex_of[dump->targets.items[i]]];
                if (filling)
                    referrers.vertices[--*first] = vertex;
                else
                    ++*first;
            }
        }
        for (uint32_t vertex = 0; !filling && vertex < tree->count; vertex++)
            referrers.first[vertex + 1] += referrers.first[vertex];
    }
    return referrers;
}

typedef struct {
    uint32_t *ancestor, *least;
    IdList path;
} Forest;

/* The least semidominator on the way up from `vertex` through the vertices after `current`. */
static uint32_t least_above(Forest *forest, uint32_t vertex, uint32_t current)
{
    for (uint32_t at = vertex; forest->ancestor[at] > current; at = forest->ancestor[at])
        ARRAY_PUSH(forest->path, at);
    while (forest->path.count) {
        uint32_t at = forest->path.items[--forest->path.count];
        uint32_t ancestor = forest->ancestor[at];
        forest->least[at] = MIN(forest->least[at], forest->least[ancestor]);
        forest->ancestor[at] = forest->ancestor[ancestor];
    }
    return forest->least[vertex];
}

static void find_dominators(Tree *tree)
{
    const HeapDump *dump = tree->dump;
    Referrers referrers = find_referrers(tree);
    size_t bytes = tree->count * sizeof(uint32_t);
    uint32_t *semi = memcpy(xmalloc(1, bytes), tree->above, bytes);
    Forest forest = {.ancestor = memcpy(xmalloc(1, bytes), tree->above, bytes),
                     .least = xcalloc(1, bytes)};
    for (size_t i = 0; i < dump->roots.count; i++)
        semi[tree->vertex_of[dump->roots.items[i].object]] = 0;
    for (uint32_t vertex = tree->count - 1; vertex > 0 && goes_on(tree, tree->count - 1 - vertex);
         vertex--) {
        for (uint32_t i = referrers.first[vertex]; i < referrers.first[vertex + 1]; i++) {
            uint32_t from = referrers.vertices[i];
            uint32_t candidate = from > vertex ? least_above(&forest, from, vertex) : from;
            semi[vertex] = MIN(semi[vertex], candidate);
        }
        forest.least[vertex] = semi[vertex];
    }
    /* Skew-binary jumps up the dominator tree keep this from being quadratic, as it would be for
     * a long list whose items an array holds too. */
    uint32_t *jump = forest.ancestor;
    uint32_t *depth = forest.least;
    jump[0] = depth[0] = 0;
    for (uint32_t vertex = 1; vertex < tree->count && goes_on(tree, vertex - 1); vertex++) {
        uint32_t at = tree->above[vertex];
        while (at > semi[vertex])
            at = jump[at] > semi[vertex] ? jump[at] : tree->above[at];
        tree->above[vertex] = at;
        depth[vertex] = depth[at] + 1;
        bool even = depth[at] - depth[jump[at]] == depth[jump[at]] - depth[jump[jump[at]]];
        jump[vertex] = even ? jump[jump[at]] : at;
    }
    free(referrers.first);
    free(referrers.vertices);
    free(semi);
    free(forest.ancestor);
    free(forest.least);
    ARRAY_FREE(forest.path);
}

/* Walks the dominator tree, and counts a vertex unless one of its own type is above it. */
static void sum_by_type(const Tree *tree, const uint64_t *retained, uint64_t *by_type)
{
    uint32_t *child = xcalloc(tree->count, sizeof *child);
    uint32_t *sibling = xcalloc(tree->count, sizeof *sibling);
    uint32_t *open = xcalloc(tree->dump->types.count + 1, sizeof *open);
    const uint32_t *type_of = tree->dump->type_of.items;
    for (uint32_t vertex = tree->count - 1; vertex > 0 && goes_on(tree, tree->count - 1 - vertex);
         vertex--) {
        sibling[vertex] = child[tree->above[vertex]];
        child[tree->above[vertex]] = vertex;
    }
    for (uint32_t vertex = 0, step = 0; (vertex || child[0]) && goes_on(tree, step % tree->count);
         step++) {
        uint32_t next = child[vertex];
        if (!next) {
            open[type_of[tree->object_of[vertex]]]--;
            vertex = tree->above[vertex];
            continue;
        }
        child[vertex] = sibling[next];
        vertex = next;
        uint32_t type = type_of[tree->object_of[vertex]];
        by_type[type] += open[type]++ ? 0 : retained[vertex];
    }
    free(child);
    free(sibling);
    free(open);
}

void heap_measure_retained(const HeapDump *dump, uint64_t *by_type, uint64_t *by_root)
{
    Tree tree = {dump, 1, xcalloc(dump->objects + 1, sizeof(uint32_t)),
                 xcalloc(dump->objects + 1, sizeof(uint32_t)),
                 xcalloc(dump->objects + 1, sizeof(uint32_t))};
    number_vertices(&tree);
    find_dominators(&tree);
    uint64_t *retained = xcalloc(tree.count, sizeof *retained);
    for (uint32_t vertex = tree.count - 1; vertex > 0 && goes_on(&tree, tree.count - 1 - vertex);
         vertex--) {
        retained[vertex] += heap_object_size(dump, tree.object_of[vertex]);
        retained[tree.above[vertex]] += retained[vertex];
    }
    for (size_t i = 0; i < dump->roots.count; i++)
        by_root[i] = retained[tree.vertex_of[dump->roots.items[i].object]];
    sum_by_type(&tree, retained, by_type);
    for (uint32_t object = 0; object < dump->objects; object++)
        if (!tree.vertex_of[object])
            by_type[dump->type_of.items[object]] += heap_object_size(dump, object);
    free(retained);
    free(tree.vertex_of);
    free(tree.object_of);
    free(tree.above);
}
