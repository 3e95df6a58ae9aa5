/* What clrlens's own samplers record beside CPU samples: waits, threads' times, and losses. */
#pragma once

#include "loaders/clr/decoder.h"

typedef struct {
    int64_t end, length;
    uint32_t thread, stack;
} RecordedWait;

typedef struct {
    int64_t time;
    uint32_t thread;
    uint64_t count;
} RecordedLoss;

typedef struct {
    ARRAY(RecordedWait) waits;
    ARRAY(RecordedLoss) losses;
} SamplerEvents;

extern const EventDecoder sampler_decoder;

/* Before the layer of symbols is sealed. */
void sampler_events_publish(const SamplerEvents *events, Trace *trace, AddressSpace *space,
                            RawStacks *raw);
void sampler_events_free(SamplerEvents *events);
