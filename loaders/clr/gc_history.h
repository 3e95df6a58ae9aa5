/* The runtime's GC events as they were read, and their replay into collections and pauses. */
#pragma once

#include "loaders/clr/decoder.h"

/* By the runtime's ids. */
typedef enum {
    GC_EVENT_START = 1,
    GC_EVENT_END = 2,
    GC_EVENT_RESTARTED = 3,
    GC_EVENT_SIZES = 4,
    GC_EVENT_SUSPENDED = 8,
    GC_EVENT_SUSPENDING = 9,
    GC_EVENT_TRIGGER = 35,
    GC_EVENT_ONE_HEAP = 204,
    GC_EVENT_ALL_HEAPS = 205,
} GcEventKind;

/* In bytes. The sizes of objects leave out the free space between them. */
typedef struct {
    double before[GENERATION_COUNT], after[GENERATION_COUNT];
    double objects_before[GENERATION_COUNT], objects_after[GENERATION_COUNT];
    double promoted, pinned_objects;
} GcSizes;

typedef struct {
    int64_t time;
    uint32_t process, thread;
    GcEventKind kind;
    union {
        struct {
            uint32_t number, generation, reason, type;
        };
        struct {
            uint32_t heaps, mechanisms;
        };
        uint32_t stack; /* raw */
        uint32_t sizes; /* an index */
    };
} GcEvent;

typedef struct {
    ARRAY(GcEvent) events; /* in any order */
    ARRAY(GcSizes) sizes;
} GcHistory;

/* Fills the trace's log. */
void gc_history_replay(const GcHistory *history, const Decoded *decoded);
