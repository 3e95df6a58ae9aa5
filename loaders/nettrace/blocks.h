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

typedef struct {
    BlockKind kind;
    Cursor body;
    uint64_t offset;     /* of the body in the file */
    size_t wanted;       /* how many bytes it takes at least; 0 if that is not known yet */
    const char *problem; /* when the bytes can be no block */
} Block;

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

/* The block at `offset` of the file, where `input` starts. That fails if it is not all there. */
Block nettrace_frame_block(unsigned version, uint64_t offset, Cursor *input);

void blocks_read_trace(NettraceReader *reader, Cursor *block);
void blocks_read_metadata(NettraceReader *reader, Cursor *block);
void blocks_read_stacks(NettraceReader *reader, Cursor *block);
void blocks_read_sequence_point(NettraceReader *reader, Cursor *block);
void blocks_read_threads(NettraceReader *reader, Cursor *block);
void blocks_read_removed_threads(NettraceReader *reader, Cursor *block);
void blocks_read_labels(NettraceReader *reader, Cursor *block);
void rows_read_events(NettraceReader *reader, Block *block);
/* Adds the block to the digest, unless it is damaged. */
void rows_digest(const Block *block, unsigned version, uint64_t start_ticks,
                 const SkippedIds *skipped, Digest *digest);
void rows_read_metadata(NettraceReader *reader, Cursor *block);

void blocks_add_layout(NettraceReader *reader, const EventLayout *layout);
