/* The contents of NetTrace blocks. Each reader fails its cursor when the block makes no sense. */
#pragma once

#include "loaders/nettrace/reader.h"

typedef enum {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_LABELS,
    BLOCK_UNKNOWN,
} BlockKind;

/* The flags of a compressed row. */
enum {
    HAS_METADATA_ID = 0x01,
    HAS_SEQUENCE = 0x02,
    HAS_THREAD = 0x04,
    HAS_STACK = 0x08,
    HAS_ACTIVITY = 0x10, /* in version 6, a label list */
    HAS_RELATED_ACTIVITY = 0x20,
    IS_SORTED = 0x40,
    HAS_PAYLOAD_SIZE = 0x80,
    HAS_ALL = 0xFF,
};

void blocks_read_trace(NettraceReader *reader, Cursor *block);
void blocks_read_metadata(NettraceReader *reader, Cursor *block);
void blocks_read_stacks(NettraceReader *reader, Cursor *block);
void blocks_read_sequence_point(NettraceReader *reader, Cursor *block);
void blocks_read_threads(NettraceReader *reader, Cursor *block);
void blocks_read_removed_threads(NettraceReader *reader, Cursor *block);
void blocks_read_labels(NettraceReader *reader, Cursor *block);
/* `offset` is where the block's body starts in the file. */
void rows_read_events(NettraceReader *reader, Cursor *block, uint64_t offset);
void rows_read_metadata(NettraceReader *reader, Cursor *block);

void blocks_add_layout(NettraceReader *reader, const EventLayout *layout);
