/* Stacks as a prefix tree, and samples as columns. */
#pragma once

#include <endian.h>
#include <string.h>

#include "model/core/array.h"
#include "model/core/column.h"
#include "model/core/map.h"
#include "model/core/work.h"
#include "model/trace/code.h"

typedef uint32_t StackId;
enum { EMPTY_STACK = 0 };

typedef struct {
    StackId caller; /* always a lower id */
    VersionId version;
} StackNode;

typedef struct {
    ARRAY(StackNode) nodes;
    Map by_content;
    /* Each stack as it was recorded: addresses, innermost first. NULL for an input of names. */
    Names *addresses;
    unsigned address_size;
} Stacks;

/* As the outermost address of a stack, it says that the frames beyond it are missing. */
#define ADDRESS_OF_CUT UINT64_MAX

static inline uint64_t stack_address_at(Slice addresses, size_t index, unsigned address_size)
{
    uint64_t address = 0;
    memcpy(&address, addresses.data + index * address_size, 4);
    if (address_size == 8)
        memcpy(&address, addresses.data + index * 8, 8);
    return le64toh(address);
}

void stacks_init(Stacks *stacks);
void stacks_free(Stacks *stacks);
/* The stack that has `version` called from `caller`. Build a stack from its outermost frame. */
StackId stacks_push(Stacks *stacks, StackId caller, VersionId version);
/* For each node of a tree whose parents come first: is its key among its ancestors' keys? The key
 * is the node's version, or what `key_by_version` makes of it. The caller frees the result. */
bool *stacks_find_repeats(const StackNode *nodes, size_t count, const uint32_t *key_by_version,
                          size_t key_count);

typedef enum {
    SAMPLE_RUNNING,  /* on a processor, or stopped in managed code */
    SAMPLE_EXTERNAL, /* in native code or waiting: the runtime's sampler cannot tell which */
    SAMPLE_ERROR,
} SampleState;

/* See placement.h for the runtime's sampler, and model/cost/event_stacks.h for events. */
typedef enum {
    PLACED_RIGHT,
    PLACED_APART,     /* an idle thread's wait, or an exception that is only passed on */
    PLACED_IN_WAIT,   /* in a method that is known to wait */
    PLACED_OUTSIDE,   /* long outside managed code: blocked, or in native code */
    PLACED_AT_POLL,   /* this and the next ran on from a place that is unknown */
    PLACED_AT_RETURN, /* from a short native call */
} Placement;

static inline bool placement_is_apart(Placement placement)
{
    return placement >= PLACED_APART && placement <= PLACED_OUTSIDE;
}

static inline bool placement_is_unknown(Placement placement)
{
    return placement >= PLACED_AT_POLL;
}

typedef struct {
    int64_t time;
    uint32_t thread;
    StackId stack;
    SampleState state;
} Sample;

/* What an event tells beyond its place. */
typedef struct {
    NameId label;    /* such as an allocated type; 0 for none */
    NameId activity; /* see trace_activity */
    uint32_t detail; /* see MeasureKind */
} SampleNotes;

/* Not in time order. */
typedef struct {
    size_t count, capacity;
    int64_t *time;
    uint32_t *thread;
    StackId *stack;
    uint8_t *state;           /* a SampleState, and above it a Placement */
    StackId *charged;         /* the stack that it counts for; NULL while that is always its own */
    double *weight;           /* NULL while every weight is 1 */
    NameId *label, *activity; /* these and the next are NULL unless the samples have notes */
    uint32_t *detail;
    NameId *addresses; /* of the stacks' `addresses`, or NULL; no sample is added once it is set */
} Samples;

void samples_grow(Samples *samples);
void samples_start_weights(Samples *samples);
void samples_start_notes(Samples *samples);
void samples_forget_weights(Samples *samples); /* each is then 1 */
void samples_free(Samples *samples);

static inline void samples_add(Samples *samples, Sample sample)
{
    if (samples->count == samples->capacity)
        samples_grow(samples);
    size_t at = samples->count++;
    columns_pass(at);
    samples->time[at] = sample.time;
    samples->thread[at] = sample.thread;
    samples->stack[at] = sample.stack;
    samples->state[at] = (uint8_t)sample.state;
    if (samples->weight)
        samples->weight[at] = 1;
}

static inline void samples_add_weighted(Samples *samples, Sample sample, double weight)
{
    samples_add(samples, sample);
    if (!samples->weight && weight != 1)
        samples_start_weights(samples);
    if (samples->weight)
        samples->weight[samples->count - 1] = weight;
}

/* Either all of a measure's samples have notes, or none. */
static inline void samples_add_noted(Samples *samples, Sample sample, double weight,
                                     SampleNotes notes)
{
    size_t at = samples->count;
    samples_add_weighted(samples, sample, weight);
    if (!samples->label)
        samples_start_notes(samples);
    samples->label[at] = notes.label;
    samples->activity[at] = notes.activity;
    samples->detail[at] = notes.detail;
}

static inline void samples_place(Samples *samples, size_t index, Placement placement)
{
    samples->state[index] |= (uint8_t)(placement << 2);
}

static inline double samples_weight(const Samples *samples, size_t index)
{
    return samples->weight ? samples->weight[index] : 1;
}

typedef struct {
    size_t index;
    int64_t time;
    uint32_t thread;
    StackId stack;
    SampleState state;
    double weight;
    NameId label;
    Placement placement;
    StackId charged;
    NameId activity;
    uint32_t detail;
} SampleCursor;

/* Inlined, it reads only the columns that the loop uses. */
static inline __attribute__((always_inline)) bool samples_read(const Samples *samples,
                                                               SampleCursor *at)
{
    size_t i = at->index;
    if (i >= samples->count)
        return false;
    if (i % WORK_STRIDE == 0) {
        columns_pass(i);
        if (!work_is_kept(i, samples->count))
            return false;
    }
    *at = (SampleCursor){i,
                         samples->time[i],
                         samples->thread[i],
                         samples->stack[i],
                         (SampleState)(samples->state[i] & 3),
                         samples_weight(samples, i),
                         samples->label ? samples->label[i] : 0,
                         (Placement)(samples->state[i] >> 2),
                         (samples->charged ? samples->charged : samples->stack)[i],
                         samples->label ? samples->activity[i] : 0,
                         samples->label ? samples->detail[i] : 0};
    return true;
}

/* Of a sample that starts at its time, and whose weight is its length in ms. */
static inline int64_t sample_end(const SampleCursor *sample)
{
    return sample->time + (int64_t)(sample->weight * 1e6 + 0.5);
}

/* Every pass over samples goes through this, so that long columns leave memory behind it, and
 * so that it ends early when the work is discarded. */
#define FOR_EACH_SAMPLE(sample, samples)                                                           \
    for (SampleCursor sample = {0}; samples_read(samples, &(sample)); (sample).index++)
