/* The contents of NetTrace blocks. Each reader fails its cursor when the block makes no sense. */
#pragma once

#include "loaders/nettrace/reader.h"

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
