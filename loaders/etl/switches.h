/* Context switches, and the hardware counters that ride on them. A counter is a running total of
 * one processor, so what it gained between two switches belongs to the thread that was switched
 * out. */
#pragma once

#include "loaders/etl/machine.h"
#include "model/workspace.h"

enum { MOST_CARRIED_COUNTERS = 7 };

typedef struct {
    int64_t since;
    uint32_t tid, life;
    bool is_known;
    size_t counter_count;
    uint64_t totals[MOST_CARRIED_COUNTERS];
} Processor;

/* A zeroed value is empty. Until they are published, the trace's slices name lives, not threads. */
typedef struct {
    ARRAY(Processor) processors;
    IdList counter_names;
    uint64_t gaps, resets, corruptions, batches;
    uint64_t stray_readings; /* counters on events of other kinds */
} Switches;

/* Each is false when the payload is too short. */
bool switches_read(Switches *switches, Machine *machine, const EtlEvent *event);
bool switches_read_counter_names(Switches *switches, Names *names, Cursor payload);
void switches_publish(const Switches *switches, const uint32_t *thread_by_life, Input *input);
void switches_free(Switches *switches);
