/* The contents of NetTrace blocks. Each reader fails its cursor when the block makes no sense. */
#pragma once

#include "loaders/nettrace/reader.h"

void read_trace_block(NettraceReader *reader, Cursor *block);
void read_metadata_block_v6(NettraceReader *reader, Cursor *block);
void read_stack_block(NettraceReader *reader, Cursor *block);
void read_sequence_point(NettraceReader *reader, Cursor *block);
void read_thread_block(NettraceReader *reader, Cursor *block);
void read_removed_threads(NettraceReader *reader, Cursor *block);
void read_label_block(NettraceReader *reader, Cursor *block);
/* `offset` is where the block's body starts in the file. */
void read_event_block(NettraceReader *reader, Cursor *block, uint64_t offset);
void read_metadata_block_v4(NettraceReader *reader, Cursor *block);

void add_layout(NettraceReader *reader, const EventLayout *layout);
/* Equal for equal 16-byte activity ids, and 0 for the empty one. */
uint64_t activity_key(const uint8_t *guid);
