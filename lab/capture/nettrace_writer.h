/* Writes NetTrace version 6 into memory, from events that come in time order. It can also add
 * events without stacks or fields to a trace of version 4. */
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
    uint64_t version_4_offset; /* where `out` will lie in such a trace; otherwise 0 */
} NettraceWriter;

/* With the clock and the process of the trace that `source` is reading. */
void nettrace_writer_header(NettraceWriter *writer, const NettraceReader *source,
                            uint64_t sample_interval);
/* In place of that, to go on from the end of the trace that `source` has read. Returns the offset
 * at which to write, over its end tag. */
uint64_t nettrace_writer_resume(NettraceWriter *writer, const NettraceReader *source);
/* What comes before the first event of a thread of our own, at the end of that trace. */
WrittenEvent nettrace_writer_closing_event(NettraceWriter *writer, const Trace *trace);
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
