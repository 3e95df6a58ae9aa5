/* What the processor's counters measured. A counter is sampled, when every so many of its events
 * interrupt the program; or counted, when it is read at each context switch; or both. */
#pragma once

#include "model/trace/measure.h"

typedef struct {
    NameId name;
    Measure *measure;    /* the trace's; its unit is samples when their periods are unknown */
    uint32_t slice_slot; /* its place among the gains of a slice; NO_ID when it was not counted */
} HardwareCounter;

/* One thread's stay on a processor. */
typedef struct {
    int64_t from, to;
    uint32_t thread;
} TimeSlice;

/* A zeroed value is empty. */
typedef struct {
    ARRAY(HardwareCounter) counters;
    ARRAY(TimeSlice) slices;
    ARRAY(uint64_t) gains; /* `slot_count` for each slice */
    uint32_t slot_count;
    bool over_limit;
} Hardware;

enum { MOST_HARDWARE_COUNTERS = 32 };

/* Takes running totals, one for each slot. False, and nothing is added, if one ran backwards. */
bool hardware_add_slice(Hardware *hardware, TimeSlice slice, const uint64_t *before,
                        const uint64_t *after);
void hardware_free(Hardware *hardware);

/* Windows gives its first profile sources fixed numbers; the others are "SourceN". */
NameId hardware_source_name(Names *names, uint64_t number);
