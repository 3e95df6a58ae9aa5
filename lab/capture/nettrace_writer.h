/* Writes NetTrace version 6 into memory, from events that come in time order. */
#pragma once

#include "loaders/nettrace/reader.h"

typedef struct {
    uint32_t layout;                 /* its metadata id */
    uint32_t thread, capture_thread; /* from nettrace_writer_thread */
    uint32_t sequence, processor;
    uint64_t ticks;
    Slice activity_ids; /* the event's and the related one, 16 bytes each; or empty */
    Slice stack, payload;
} WrittenEvent;

/* What has an id until the next sequence point. */
typedef struct {
    Names *known;
    uint32_t written; /* how many are in blocks already */
} Interned;

typedef struct {
    Text out; /* whole blocks; take them when you like */
    Text rows;
    WrittenEvent last; /* of the open block, without what it borrows */
    uint32_t last_stack, last_labels;
    uint64_t first_ticks, newest_ticks;
    Interned stacks, labels;
    size_t unwritten_bytes; /* of the stacks that the open block needs */
    size_t bytes_since_point;
    uint32_t layout_count, thread_count;
} NettraceWriter;

/* With the clock and the process of the trace that `source` is reading. */
void nettrace_writer_header(NettraceWriter *writer, const NettraceReader *source,
                            uint64_t sample_interval);
/* Each returns the id that events refer to. */
uint32_t nettrace_writer_layout(NettraceWriter *writer, const char *provider, uint32_t event_id,
                                const DeclaredLayout *layout);
uint32_t nettrace_writer_thread(NettraceWriter *writer, uint64_t pid, uint64_t tid, Slice name);
void nettrace_writer_event(NettraceWriter *writer, const WrittenEvent *event);
void nettrace_writer_flush(NettraceWriter *writer);
/* `sequences` holds, for each capture thread, how many events it has tried to write. */
void nettrace_writer_sequence_point(NettraceWriter *writer, const Map *sequences);
void nettrace_writer_end(NettraceWriter *writer);
void nettrace_writer_free(NettraceWriter *writer);
