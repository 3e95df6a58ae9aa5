/* The rows of event blocks. Nearly all loading time is spent here. */
#include "loaders/nettrace/blocks.h"

#define HOT static inline __attribute__((always_inline))

/* A field mostly keeps its length from row to row, so each use gets branches of its own. */
HOT uint64_t varint(Cursor *c)
{
    enum { LONGEST = 10 };
    if (c->size - c->pos >= LONGEST) {
        uint64_t value = 0;
#pragma GCC unroll 10
        for (size_t i = 0; i < LONGEST; i++) {
            uint8_t byte = c->data[c->pos + i];
            value |= (uint64_t)(byte & 0x7F) << 7 * i;
            if (byte < 0x80) {
                c->pos += i + 1;
                return value;
            }
        }
    }
    Cursor slow = *c; /* a copy, so that the caller's cursor can stay in registers */
    uint64_t value = cursor_varint(&slow);
    *c = slow;
    return value;
}

/* Each returns the flags of the fields that it read. */
HOT unsigned read_compressed_row(Cursor *block, bool v6, NettraceRow *row)
{
    unsigned flags = cursor_u8(block);
    if (flags & HAS_METADATA_ID)
        row->metadata_id = (uint32_t)varint(block);
    row->sequence++;
    if (flags & HAS_SEQUENCE) {
        row->sequence += (uint32_t)varint(block);
        row->capture_thread = varint(block);
        row->processor = (uint32_t)varint(block);
    }
    if (flags & HAS_THREAD)
        row->thread = varint(block);
    if (flags & HAS_STACK)
        row->stack = (uint32_t)varint(block);
    row->ticks += varint(block);
    if (flags & HAS_ACTIVITY) {
        if (v6)
            row->labels = (uint32_t)varint(block);
        else
            row->activity_id = cursor_take(block, ACTIVITY_ID_SIZE);
    }
    if ((flags & HAS_RELATED_ACTIVITY) && !v6)
        row->related_activity_id = cursor_take(block, ACTIVITY_ID_SIZE);
    row->is_sorted = flags & IS_SORTED;
    if (flags & HAS_PAYLOAD_SIZE)
        row->payload_size = (uint32_t)varint(block);
    row->payload = cursor_take(block, row->payload_size);
    return flags;
}

HOT unsigned read_plain_row(Cursor *block, bool v6, NettraceRow *row)
{
    Cursor fields = cursor_part(block, cursor_u32(block));
    row->metadata_id = cursor_u32(&fields) & INT32_MAX;
    row->sequence = cursor_u32(&fields);
    row->thread = cursor_u64(&fields);
    row->capture_thread = cursor_u64(&fields);
    row->processor = cursor_u32(&fields);
    row->stack = cursor_u32(&fields);
    row->ticks = cursor_u64(&fields);
    if (v6) {
        row->labels = cursor_u32(&fields);
    } else {
        row->activity_id = cursor_take(&fields, ACTIVITY_ID_SIZE);
        row->related_activity_id = cursor_take(&fields, ACTIVITY_ID_SIZE);
    }
    row->payload_size = cursor_u32(&fields);
    row->payload = cursor_take(&fields, row->payload_size);
    if (!v6)
        cursor_take(block, MIN(-block->pos & 3, cursor_left(block)));
    block->failed |= fields.failed;
    return HAS_ALL;
}

/* Skips the block's header, and tells whether its rows are compressed. */
static bool read_block_header(Cursor *block)
{
    size_t size = cursor_u16(block);
    bool compressed = cursor_u16(block) & 1;
    cursor_take(block, size - 4);
    return compressed;
}

void rows_read_metadata(NettraceReader *reader, Cursor *block)
{
    bool compressed = read_block_header(block);
    NettraceRow row = {0};
    while (cursor_left(block)) {
        EventLayout layout;
        if (compressed)
            read_compressed_row(block, false, &row);
        else
            read_plain_row(block, false, &row);
        if (!block->failed && metadata_read_v4(cursor_on(row.payload, row.payload_size),
                                               reader->trace->names, &reader->arena, &layout))
            blocks_add_layout(reader, &layout);
        else
            block->failed = true;
    }
}

/* Returns where the thread's latest sequence number is kept. */
static uint32_t *follow_sequence(NettraceReader *reader, uint64_t capture_thread, uint32_t sequence)
{
    uint32_t *last = map_slot(&reader->sequence_by_thread, capture_thread);
    int32_t missing = (int32_t)(sequence - 1 - (*last == NO_ID ? 0 : *last));
    /* A sequence that falls back is a thread id in use again, not a loss. */
    if (missing > 0)
        *(*last == NO_ID ? &reader->lost_at_start : &reader->lost_events) += (uint64_t)missing;
    return last;
}

static uint32_t thread_of(NettraceReader *reader, uint64_t recorded)
{
    uint32_t thread = map_get(&reader->thread_by_index, recorded);
    if (thread == NO_ID) {
        thread = trace_thread(reader->trace, reader->process, reader->version == 6 ? 0 : recorded);
        map_put(&reader->thread_by_index, recorded, thread);
    }
    return thread;
}

HOT int64_t time_of(const NettraceReader *reader, uint64_t ticks)
{
    const int64_t limit = INT64_MAX / 4; /* leaves room to subtract one time from another */
    int64_t elapsed = (int64_t)(ticks - reader->start_ticks);
    if (reader->ns_per_tick == 1)
        return MAX(MIN(elapsed, limit), -limit);
    double ns = (double)elapsed * reader->ns_per_tick;
    return (int64_t)MAX(MIN(ns, (double)limit), (double)-limit);
}

static const Labels *labels_of(const NettraceReader *reader, uint32_t id)
{
    static const Labels none;
    uint32_t index = map_get(&reader->labels_by_id, id);
    return index == NO_ID ? &none : &reader->labels.items[index];
}

HOT void read_events(NettraceReader *reader, Cursor *block, uint64_t offset, bool gives_rows)
{
    bool compressed = read_block_header(block);
    bool v6 = reader->version == 6;
    Cursor rows = *block;
    NettraceRow row = {0};
    NettraceEvent event = {0};
    uint32_t *last_sequence = NULL;
    while (cursor_left(&rows)) {
        unsigned changed =
            compressed ? read_compressed_row(&rows, v6, &row) : read_plain_row(&rows, v6, &row);
        if (rows.failed)
            break;
        if (!last_sequence)
            changed = HAS_ALL;
        if (changed & HAS_SEQUENCE)
            last_sequence = follow_sequence(reader, row.capture_thread, row.sequence);
        *last_sequence = row.sequence;
        if (changed & HAS_METADATA_ID)
            event.layout = map_get(&reader->layout_by_id, row.metadata_id);
        if (changed & HAS_THREAD)
            event.thread = thread_of(reader, row.thread);
        if (changed & (HAS_ACTIVITY | HAS_RELATED_ACTIVITY)) {
            const Labels *labels = labels_of(reader, row.labels);
            event.activity = activity_or_null(v6 ? labels->activity : row.activity_id);
            event.related = activity_or_null(v6 ? labels->related : row.related_activity_id);
            event.opcode = labels->opcode;
        }
        event.stack = row.stack;
        event.time = time_of(reader, row.ticks);
        event.payload = row.payload;
        event.payload_size = row.payload_size;
        event.payload_offset = offset + (uint64_t)(row.payload - rows.data);
        if (event.layout == NO_ID)
            reader->undeclared_events++;
        else if (gives_rows)
            reader->on_row(reader->sink.context, &event, &row);
        else
            reader->sink.event(reader->sink.context, &event);
    }
    *block = rows;
}

/* Twice, so that the usual loop can keep its row in registers. */
void rows_read_events(NettraceReader *reader, Cursor *block, uint64_t offset)
{
    if (reader->on_row)
        read_events(reader, block, offset, true);
    else
        read_events(reader, block, offset, false);
}
