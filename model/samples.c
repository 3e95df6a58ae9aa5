#include "model/samples.h"

void stacks_init(Stacks *stacks)
{
    *stacks = (Stacks){0};
    ARRAY_PUSH(stacks->nodes, (StackNode){EMPTY_STACK, NO_ID});
}

void stacks_free(Stacks *stacks)
{
    ARRAY_FREE(stacks->nodes);
    map_free(&stacks->by_content);
}

StackId stacks_push(Stacks *stacks, StackId caller, VersionId version)
{
    uint32_t *id = map_slot(&stacks->by_content, map_pair(caller, version));
    if (*id == NO_ID) {
        *id = (StackId)stacks->nodes.count;
        ARRAY_PUSH(stacks->nodes, (StackNode){caller, version});
    }
    return *id;
}

void samples_grow(Samples *samples)
{
    size_t capacity = samples->capacity ? samples->capacity * 2 : 1024;
    samples->time = xrealloc(samples->time, capacity, sizeof *samples->time);
    samples->thread = xrealloc(samples->thread, capacity, sizeof *samples->thread);
    samples->stack = xrealloc(samples->stack, capacity, sizeof *samples->stack);
    samples->state = xrealloc(samples->state, capacity, sizeof *samples->state);
    if (samples->weight)
        samples->weight = xrealloc(samples->weight, capacity, sizeof *samples->weight);
    samples->capacity = capacity;
}

void samples_add_weighted(Samples *samples, Sample sample, double weight)
{
    samples_add(samples, sample);
    if (!samples->weight && weight != 1) {
        samples->weight = xmalloc(samples->capacity, sizeof *samples->weight);
        for (size_t i = 0; i < samples->count; i++)
            samples->weight[i] = 1;
    }
    if (samples->weight)
        samples->weight[samples->count - 1] = weight;
}

void samples_free(Samples *samples)
{
    free(samples->time);
    free(samples->thread);
    free(samples->stack);
    free(samples->state);
    free(samples->weight);
    *samples = (Samples){0};
}
