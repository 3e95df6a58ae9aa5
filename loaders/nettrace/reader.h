/* Decodes the NetTrace container, versions 4 to 6, from bytes as they arrive. */
#pragma once

#include "loaders/clr/decoder.h"
#include "loaders/io/source.h"
#include "loaders/nettrace/digest.h"
#include "loaders/nettrace/metadata.h"

enum { LARGEST_BLOCK = 256 << 20 };

/* Valid during the call that receives it. */
typedef struct {
    uint32_t layout; /* index into the reader's layouts */
    uint32_t thread; /* index into the trace's threads */
    uint32_t stack;  /* for nettrace_reader_stack */
    uint8_t opcode;  /* 0 unless the event overrides its layout's */
    int64_t time;
    const uint8_t *activity, *related; /* NULL for none */
    const uint8_t *payload;
    uint32_t payload_size;
    uint64_t payload_offset;
} NettraceEvent;

/* An event's header as the file has it. A field that a compressed row leaves out keeps its value
 * from the row before. */
typedef struct {
    uint32_t metadata_id, sequence, processor, stack, labels, payload_size;
    uint64_t capture_thread, thread, ticks;
    const uint8_t *activity_id, *related_activity_id; /* before version 6; may be NULL */
    const uint8_t *payload;
    bool is_sorted; /* no later row is older */
} NettraceRow;

typedef struct {
    void (*layout)(void *context, const EventLayout *layout); /* in order of index */
    void (*event)(void *context, const NettraceEvent *event);
    void *context;
    /* For nettrace_reader_only_count. `latest` is the time of the block's last such event. */
    void (*count)(void *context, uint32_t layout, uint32_t events, int64_t latest);
} NettraceSink;

typedef enum {
    READER_AT_MAGIC,
    READER_AT_HEADER,
    READER_IN_BODY,
    READER_ENDED,
    READER_STOPPED, /* at bytes that make no sense; `problem` says why */
} ReaderState;

typedef struct {
    uint32_t start, size;
    uint32_t interned; /* NO_ID until an event needs it */
} PendingStack;

typedef struct {
    uint8_t activity[ACTIVITY_ID_SIZE], related[ACTIVITY_ID_SIZE];
    uint8_t opcode;
} Labels;

typedef struct {
    Trace *trace; /* receives the header's facts, and the threads */
    NettraceSink sink;
    /* If set, it is called in place of the sink's `event`. */
    void (*on_row)(void *context, const NettraceEvent *event, const NettraceRow *row);
    ReaderState state;
    Error problem;
    uint64_t offset; /* of the first byte that is not yet consumed */
    size_t wanted;   /* how many bytes from there are needed to go on */
    unsigned version;

    uint8_t clock[32]; /* as the header has it: the date, the ticks then, and ticks a second */
    uint64_t start_ticks;
    double ns_per_tick;
    uint32_t process; /* for threads that name none */

    Arena arena;
    ARRAY(EventLayout) layouts;
    Map layout_by_id;
    SkippedIds skipped;
    Digest *digest; /* of the bytes that it is being fed; may be NULL */
    Map thread_by_index;
    Map sequence_by_thread;
    uint64_t lost_events, lost_at_start, undeclared_events;

    /* Stack and label ids last until the next sequence point. */
    RawStacks stacks;
    Text pending_bytes;
    ARRAY(PendingStack) pending_stacks;
    uint32_t first_stack_id;
    Map scattered_stacks; /* ids that do not follow from the first */
    size_t dense_stacks;
    ARRAY(Labels) labels;
    Map labels_by_id;
} NettraceReader;

void nettrace_reader_init(NettraceReader *reader, Trace *trace, NettraceSink sink);
void nettrace_reader_free(NettraceReader *reader);
/* `bytes` start at reader->offset. Consumes every whole block, and returns how many bytes that is:
 * offer the rest again once more has arrived. */
size_t nettrace_reader_feed(NettraceReader *reader, Slice bytes);
/* Feeds it until the trace or the source ends, or until `limit` bytes are consumed. */
void nettrace_reader_pull(NettraceReader *reader, Source *source, uint64_t limit);
/* From now on, events of this layout may go to the sink's `count` in bulk, in place of `event`. */
void nettrace_reader_only_count(NettraceReader *reader, uint32_t layout);
/* The event's addresses, valid until the next block is read. */
Slice nettrace_reader_stack_bytes(const NettraceReader *reader, const NettraceEvent *event);
/* The event's stack as an id of reader->stacks. */
uint32_t nettrace_reader_stack(NettraceReader *reader, const NettraceEvent *event);
