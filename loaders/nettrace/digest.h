/* What the rows of event blocks come to. It follows from a block's own bytes, so any thread can
 * work it out before the reader gets there. */
#pragma once

#include "model/core/array.h"

/* The runtime numbers its metadata from 1. Events with a higher id are never passed over. */
enum { SKIPPABLE_IDS = 1024 };

/* By metadata id: the events that the sink only counts. */
typedef struct {
    bool has[SKIPPABLE_IDS];
} SkippedIds;

/* Places are offsets into the block's body, and 0 for none. */
typedef struct {
    uint64_t ticks, thread;
    uint32_t metadata_id, stack;
    uint32_t payload, payload_size;
    uint32_t activity, related; /* in version 6, the first is the id of a label list */
} KeptRow;

/* Events of one thread that are numbered without a gap. */
typedef struct {
    uint64_t capture_thread;
    uint32_t first, last;
} SequenceRun;

typedef struct {
    uint32_t metadata_id, count;
} SkippedCount;

typedef struct {
    size_t from, until;
} DigestPart;

typedef struct {
    uint64_t offset; /* of its body in the file */
    DigestPart rows, runs, skipped;
    uint64_t latest_skipped_ticks;
} BlockDigest;

/* Of the sound event blocks in a stretch of the file. Starts zeroed. */
typedef struct {
    ARRAY(BlockDigest) blocks;
    ARRAY(KeptRow) rows;
    ARRAY(SequenceRun) runs;
    ARRAY(SkippedCount) skipped;
    size_t next_block; /* to be used */
} Digest;
