#include "model/trace/samples.h"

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
    samples->capacity = capacity;
}

void samples_add_weighted(Samples *samples, Sample sample, double weight)
{
    samples_add(samples, sample);
    if (!samples->weight && weight != 1) {
        samples->weight = column_grow(NULL, 0, samples->capacity * sizeof *samples->weight);
        for (size_t i = 0; i < samples->count; i++)
            samples->weight[i] = 1;
    }
    if (samples->weight)
        samples->weight[samples->count - 1] = weight;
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
    *samples = (Samples){0};
}
