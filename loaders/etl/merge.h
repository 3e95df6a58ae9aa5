/* Events in time order. Each processor fills buffers of its own, so a file is in order only within
 * a buffer. A buffer is read when its first event is due, and dropped after its last. */
#pragma once

#include "loaders/etl/log_file.h"
#include "loaders/etl/record.h"
#include "loaders/io/read_ahead.h"

typedef struct {
    EtlRecord record;
    int64_t time;
    uint32_t buffer, position; /* where to find it again */
    uint16_t cpu;
} EtlEvent;

typedef struct OpenBuffer OpenBuffer;

typedef struct {
    int64_t ticks; /* of its next event */
    OpenBuffer *buffer;
} DueBuffer;

typedef struct {
    const EtlLog *log;
    uint32_t *order; /* of the buffers, by first event */
    size_t opened;
    ARRAY(DueBuffer) heap;
    ARRAY(OpenBuffer *) spare;
    ReadAhead *ahead;
    bool started;
    uint64_t open_bytes, bytes_read;
    uint64_t damaged_buffers;
    bool over_limit;
} Merge;

#define MOST_OPEN_BYTES (UINT64_C(2) << 30)

/* The merge must stay where it is once it has given an event. */
Merge merge_begin(const EtlLog *log);
/* Valid until the next call. NULL at the end, or when `over_limit` is set. */
const EtlEvent *merge_next(Merge *merge);
void merge_free(Merge *merge);
