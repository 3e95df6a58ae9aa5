/* Garbage collections, and the pauses in which they stopped every managed thread. */
#pragma once

#include "model/trace/samples.h"

/* The parts of the heap: three generations, the large objects and the pinned ones. */
enum { GEN_0, GEN_1, GEN_2, GEN_LARGE, GEN_PINNED, GENERATION_COUNT };

typedef enum {
    GC_BLOCKING,
    GC_BACKGROUND,
    GC_FOREGROUND,         /* a blocking one while a background one runs */
    GC_BLOCKED_BACKGROUND, /* announced as a background one, and run inside one pause */
} CollectionKind;

typedef enum {
    GC_MODE_UNKNOWN,
    GC_MODE_WORKSTATION,
    GC_MODE_SERVER,
    GC_MODE_DATAS, /* server GC that adapts its number of heaps */
} GcMode;

/* A figure that no event gives is NAN. */
typedef struct {
    uint32_t process, number, generation;
    uint32_t reason; /* the runtime's number for it */
    CollectionKind kind;
    int64_t start, end; /* `end` is TIME_NEVER if it is not in the trace */
    int64_t paused;     /* its part of every pause */
    int64_t suspending; /* the part of that which went to stopping the threads */
    uint32_t thread;    /* that triggered it, or NO_ID */
    StackId stack;      /* of that thread, or EMPTY_STACK */
    MethodId
        trigger; /* the innermost method there of the user's, or else any managed one; or NO_ID */
    uint32_t heaps;                                           /* 0 when unknown; DATAS changes it */
    bool compacted;                                           /* known if `heaps` is */
    double before[GENERATION_COUNT], after[GENERATION_COUNT]; /* bytes */
    double promoted, pinned_objects;
    double allocated; /* since the collection before, by the sizes of the heap */
} Collection;

typedef struct {
    int64_t from, to;
    uint32_t process;
    uint32_t collection; /* the one that has most of it; NO_ID outside any, as when DATAS acts */
    bool partial;        /* its start or its end is not in the trace, so it was longer */
} GcPause;

/* A zeroed value is empty. */
typedef struct {
    ARRAY(Collection) collections; /* by process, then by start */
    ARRAY(GcPause) pauses;         /* by process, then by start */
} GcLog;

static inline double gc_pause_length(const GcPause *pause)
{
    return (double)pause->to - (double)pause->from;
}

void gc_log_free(GcLog *log);
/* The first pause of the process that ends after `time`. If none does, the index is that of
 * another process's, or the count. */
size_t gc_first_pause_after(const GcLog *log, uint32_t process, int64_t time);
/* For how much of that time the process was paused. */
int64_t gc_paused_between(const GcLog *log, uint32_t process, int64_t from, int64_t to);

const char *gc_reason_name(uint32_t reason); /* "large allocation"; NULL when we do not know it */
bool gc_is_induced(const Collection *collection); /* by GC.Collect or a tool */
const char *gc_kind_name(CollectionKind kind);
const char *gc_mode_name(GcMode mode); /* NULL when unknown */
double gc_heap_size(const double generations[GENERATION_COUNT]);
