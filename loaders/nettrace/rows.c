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

HOT uint32_t thread_of(NettraceReader *reader, uint64_t recorded)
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

HOT void set_activity(const NettraceReader *reader, const NettraceRow *row, NettraceEvent *event)
{
    bool v6 = reader->version == 6;
    const Labels *labels = labels_of(reader, row->labels);
    event->activity = activity_or_null(v6 ? labels->activity : row->activity_id);
    event->related = activity_or_null(v6 ? labels->related : row->related_activity_id);
    event->opcode = labels->opcode;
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
        if (changed & (HAS_ACTIVITY | HAS_RELATED_ACTIVITY))
            set_activity(reader, &row, &event);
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

/* What a digest remembers within a block. Threads that share a slot only cost it more entries. */
enum { THREAD_SLOTS = 512 };
typedef struct {
    uint32_t counts[SKIPPABLE_IDS];
    uint64_t threads[THREAD_SLOTS]; /* plus 1 */
    uint32_t runs[THREAD_SLOTS];    /* plus 1 */
} DigestMemory;

HOT SequenceRun *run_of(Digest *digest, DigestMemory *memory, const NettraceRow *row)
{
    uint32_t *known = &memory->runs[row->capture_thread % THREAD_SLOTS];
    SequenceRun *run = *known ? &digest->runs.items[*known - 1] : NULL;
    if (run && run->capture_thread == row->capture_thread && run->last + 1 == row->sequence)
        return run;
    ARRAY_PUSH(digest->runs, (SequenceRun){row->capture_thread, .first = row->sequence});
    *known = (uint32_t)digest->runs.count;
    return &ARRAY_LAST(digest->runs);
}

HOT uint32_t place_in(const Cursor *block, const uint8_t *bytes)
{
    return bytes ? (uint32_t)(bytes - block->data) : 0;
}

HOT bool digest_rows(Cursor rows, bool v6, uint64_t start_ticks, const SkippedIds *skipped,
                     DigestMemory *memory, Digest *digest, uint64_t *latest_ticks)
{
    NettraceRow row = {0};
    SequenceRun *run = NULL;
    int64_t latest = INT64_MIN;
    while (cursor_left(&rows)) {
        unsigned changed = read_compressed_row(&rows, v6, &row);
        if (rows.failed)
            return false;
        if (!run)
            changed = HAS_ALL;
        if (changed & HAS_SEQUENCE)
            run = run_of(digest, memory, &row);
        run->last = row.sequence;
        bool skips = row.metadata_id < SKIPPABLE_IDS && skipped->has[row.metadata_id];
        /* Threads are numbered as they first appear, so the reader needs each one's first row. */
        uint64_t *seen = &memory->threads[row.thread % THREAD_SLOTS];
        if (skips && *seen && *seen == row.thread + 1) {
            memory->counts[row.metadata_id]++;
            latest = MAX(latest, (int64_t)(row.ticks - start_ticks));
            continue;
        }
        *seen = row.thread + 1;
        ARRAY_PUSH(digest->rows, (KeptRow){row.ticks, row.thread, row.metadata_id, row.stack,
                                           place_in(&rows, row.payload), row.payload_size,
                                           v6 ? row.labels : place_in(&rows, row.activity_id),
                                           place_in(&rows, row.related_activity_id)});
    }
    *latest_ticks = start_ticks + (uint64_t)latest;
    return !rows.failed;
}

void rows_digest(const Block *block, unsigned version, uint64_t start_ticks,
                 const SkippedIds *skipped, Digest *digest)
{
    Cursor rows = block->body;
    if (!read_block_header(&rows)) /* the runtime compresses all its rows */
        return;
    DigestMemory memory = {0};
    BlockDigest made = {block->offset, .rows.from = digest->rows.count,
                        .runs.from = digest->runs.count, .skipped.from = digest->skipped.count};
    uint64_t *latest = &made.latest_skipped_ticks;
    if (!(version == 6 ? digest_rows(rows, true, start_ticks, skipped, &memory, digest, latest)
                       : digest_rows(rows, false, start_ticks, skipped, &memory, digest, latest)))
        return;
    for (uint32_t id = 0; id < SKIPPABLE_IDS; id++)
        if (memory.counts[id])
            ARRAY_PUSH(digest->skipped, (SkippedCount){id, memory.counts[id]});
    made.rows.until = digest->rows.count;
    made.runs.until = digest->runs.count;
    made.skipped.until = digest->skipped.count;
    ARRAY_PUSH(digest->blocks, made);
}

/* NULL if there is none, or if an id that it passed over has since been given another meaning. */
static const BlockDigest *digest_of(NettraceReader *reader, const Block *block)
{
    Digest *digest = reader->digest;
    if (!digest || digest->next_block == digest->blocks.count ||
        digest->blocks.items[digest->next_block].offset != block->offset)
        return NULL;
    const BlockDigest *made = &digest->blocks.items[digest->next_block++];
    for (size_t i = made->skipped.from; i < made->skipped.until; i++)
        if (!reader->skipped.has[digest->skipped.items[i].metadata_id])
            return NULL;
    return made;
}

#define ROWS_FETCHED_AHEAD ((size_t)8)

static void read_kept_rows(NettraceReader *reader, const Block *block, DigestPart part)
{
    const uint8_t *body = block->body.data;
    const KeptRow *rows = reader->digest->rows.items;
    NettraceEvent event = {0};
    for (size_t i = part.from; i < part.until; i++) {
        const KeptRow *row = &rows[i];
        /* The bytes are in the cache of the processor that read them. */
        const KeptRow *later = &rows[MIN(i + ROWS_FETCHED_AHEAD, part.until - 1)];
        __builtin_prefetch(body + later->payload);
        __builtin_prefetch(body + later->payload + later->payload_size / 2);
        __builtin_prefetch(body + later->payload + later->payload_size);
        __builtin_prefetch(&rows[MIN(i + 4 * ROWS_FETCHED_AHEAD, part.until - 1)]);
        if (i == part.from || row->activity != row[-1].activity || row->related != row[-1].related)
            set_activity(
                reader,
                &(NettraceRow){.labels = reader->version == 6 ? row->activity : 0,
                               .activity_id = reader->version != 6 && row->activity
                                                  ? body + row->activity
                                                  : NULL,
                               .related_activity_id = row->related ? body + row->related : NULL},
                &event);
        event.layout = map_get(&reader->layout_by_id, row->metadata_id);
        event.thread = thread_of(reader, row->thread);
        event.stack = row->stack;
        event.time = time_of(reader, row->ticks);
        event.payload = body + row->payload;
        event.payload_size = row->payload_size;
        event.payload_offset = block->offset + row->payload;
        if (event.layout == NO_ID)
            reader->undeclared_events++;
        else
            reader->sink.event(reader->sink.context, &event);
    }
}

static void read_digest(NettraceReader *reader, const Block *block, const BlockDigest *made)
{
    const Digest *digest = reader->digest;
    for (size_t i = made->runs.from; i < made->runs.until; i++) {
        SequenceRun run = digest->runs.items[i];
        *follow_sequence(reader, run.capture_thread, run.first) = run.last;
    }
    for (size_t i = made->skipped.from; i < made->skipped.until; i++) {
        SkippedCount skipped = digest->skipped.items[i];
        reader->sink.count(reader->sink.context,
                           map_get(&reader->layout_by_id, skipped.metadata_id), skipped.count,
                           time_of(reader, made->latest_skipped_ticks));
    }
    read_kept_rows(reader, block, made->rows);
}

/* read_events is there twice, so that the usual loop can keep its row in registers. */
void rows_read_events(NettraceReader *reader, Block *block)
{
    const BlockDigest *made = digest_of(reader, block);
    if (made)
        read_digest(reader, block, made);
    else if (reader->on_row)
        read_events(reader, &block->body, block->offset, true);
    else
        read_events(reader, &block->body, block->offset, false);
}
