#include "model/trace/samples.h"

#include <assert.h>

void stacks_init(Stacks *stacks)
{
    *stacks = (Stacks){0};
    ARRAY_PUSH(stacks->nodes, (StackNode){EMPTY_STACK, NO_ID});
}

void stacks_free(Stacks *stacks)
{
    ARRAY_FREE(stacks->nodes);
    map_free(&stacks->by_content);
    names_free(stacks->addresses);
}

/* Most nodes come right after their caller, where they are found without the map. */
StackId stacks_push(Stacks *stacks, StackId caller, VersionId version)
{
    StackId id = (StackId)stacks->nodes.count;
    if (caller + 1 < id) {
        StackNode next = stacks->nodes.items[caller + 1];
        if (next.caller == caller && next.version == version)
            return caller + 1;
        uint32_t *known = map_slot(&stacks->by_content, map_pair(caller, version));
        if (*known != NO_ID)
            return *known;
        *known = id;
    }
    ARRAY_PUSH(stacks->nodes, (StackNode){caller, version});
    return id;
}

static uint32_t key_of(StackNode node, const uint32_t *key_by_version)
{
    return key_by_version ? key_by_version[node.version] : node.version;
}

bool *stacks_find_repeats(const StackNode *nodes, size_t count, const uint32_t *key_by_version,
                          size_t key_count)
{
    bool *repeats = xcalloc(count, sizeof *repeats);
    uint32_t *first_child = xcalloc(count, sizeof *first_child);
    uint32_t *next_sibling = xcalloc(count, sizeof *next_sibling);
    uint32_t *on_path = xcalloc(key_count, sizeof *on_path);
    for (uint32_t node = 1; node < count && work_is_kept(node - 1, count); node++) {
        next_sibling[node] = first_child[nodes[node].caller];
        first_child[nodes[node].caller] = node;
    }
    for (uint32_t node = first_child[0], seen = 0; node && work_is_kept(seen, count); seen++) {
        repeats[node] = on_path[key_of(nodes[node], key_by_version)]++ > 0;
        uint32_t next = first_child[node];
        for (; !next && node; node = nodes[node].caller) {
            on_path[key_of(nodes[node], key_by_version)]--;
            next = next_sibling[node];
        }
        node = next;
    }
    free(first_child);
    free(next_sibling);
    free(on_path);
    return repeats;
}

#define GROW(column)                                                                               \
    column_grow(column, samples->capacity * sizeof *(column), capacity * sizeof *(column))
#define RELEASE(column) column_free(column, samples->capacity * sizeof *(column))

void samples_grow(Samples *samples)
{
    size_t capacity = samples->capacity ? samples->capacity * 2 : 1024;
    samples->time = GROW(samples->time);
    samples->thread = GROW(samples->thread);
    samples->stack = GROW(samples->stack);
    samples->state = GROW(samples->state);
    if (samples->weight)
        samples->weight = GROW(samples->weight);
    if (samples->label) {
        samples->label = GROW(samples->label);
        samples->activity = GROW(samples->activity);
        samples->detail = GROW(samples->detail);
    }
    samples->capacity = capacity;
}

void samples_start_weights(Samples *samples)
{
    samples->weight = column_grow(NULL, 0, samples->capacity * sizeof *samples->weight);
    for (size_t i = 0; i < samples->count; i++)
        samples->weight[i] = 1;
}

void samples_start_notes(Samples *samples)
{
    assert(samples->count == 1);
    samples->label = column_grow(NULL, 0, samples->capacity * sizeof *samples->label);
    samples->activity = column_grow(NULL, 0, samples->capacity * sizeof *samples->activity);
    samples->detail = column_grow(NULL, 0, samples->capacity * sizeof *samples->detail);
}

void samples_forget_weights(Samples *samples)
{
    RELEASE(samples->weight);
    samples->weight = NULL;
}

void samples_free(Samples *samples)
{
    RELEASE(samples->time);
    RELEASE(samples->thread);
    RELEASE(samples->stack);
    RELEASE(samples->state);
    RELEASE(samples->weight);
    RELEASE(samples->label);
    RELEASE(samples->activity);
    RELEASE(samples->detail);
    RELEASE(samples->charged);
    RELEASE(samples->addresses);
    *samples = (Samples){0};
}
