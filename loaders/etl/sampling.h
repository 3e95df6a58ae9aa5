/* Samples of the timer and of hardware counters. */
#pragma once

#include "loaders/etl/machine.h"
#include "loaders/etl/stack_join.h"
#include "model/workspace.h"

/* From this sample on, the source has this interval. */
typedef struct {
    size_t first_sample;
    uint32_t interval;
} IntervalChange;

typedef struct {
    uint32_t number; /* 0 is the timer; the others differ from machine to machine */
    NameId name;
    ARRAY(IntervalChange) intervals;
    uint32_t final_interval; /* as the end of the trace gives it; 0 when unknown */
} SampleSource;

/* The time and the stack are those of the owner with the same number. */
typedef struct {
    StackJoin join;
    IdList lives;
    ARRAY(uint8_t) source_of; /* index into `sources` */
    ARRAY(SampleSource) sources;
    bool trusts_stacks; /* set by sampling_audit_stacks */
} Sampling;

/* Each is false when the payload is too short. */
bool sampling_read_sample(Sampling *sampling, Machine *machine, const EtlEvent *event);
bool sampling_read_interval(Sampling *sampling, Names *names, const EtlEvent *event);
void sampling_audit_stacks(Sampling *sampling, Input *input);
/* Gives the trace its samples, and its counters theirs. */
void sampling_publish(Sampling *sampling, const EtlLog *log, const uint32_t *thread_by_life,
                      const AddressSpace *space, Input *input);
void sampling_free(Sampling *sampling);
