#include "loaders/nettrace/blocks.h"

#include "model/core/number.h"

static uint64_t whole_number(Slice text)
{
    uint64_t value = 0;
    char *copy = xstrndup(text.data, text.len);
    bool ok = parse_whole(copy, &value);
    free(copy);
    return ok ? value : 0;
}

void blocks_read_trace(NettraceReader *reader, Cursor *block)
{
    Trace *trace = reader->trace;
    Text started = {0};
    if (block->size >= sizeof reader->clock)
        memcpy(reader->clock, block->data, sizeof reader->clock);
    fields_add_system_time(block, &started);
    trace->started_utc = names_intern(trace->names, text_slice(&started));
    text_free(&started);
    reader->start_ticks = cursor_u64(block);
    int64_t ticks_per_second = (int64_t)cursor_u64(block);
    uint32_t pointer_size = cursor_u32(block);
    uint64_t pid = 0;
    if (reader->version == 6) {
        for (uint32_t pairs = cursor_u32(block); pairs > 0 && !block->failed; pairs--) {
            Slice key = read_v6_string(block);
            Slice value = read_v6_string(block);
            if (slice_is(key, "ProcessId"))
                pid = whole_number(value);
            else if (slice_is(key, "HardwareThreadCount"))
                trace->cpu_count = (unsigned)whole_number(value);
        }
    } else {
        pid = cursor_u32(block);
        trace->cpu_count = cursor_u32(block);
    }
    block->failed |= ticks_per_second <= 0 || (pointer_size != 4 && pointer_size != 8);
    if (block->failed)
        return;
    reader->ns_per_tick = 1e9 / (double)ticks_per_second;
    reader->stacks.pointer_size = trace->pointer_size = pointer_size;
    reader->process = trace_process(trace, pid);
}

void blocks_add_layout(NettraceReader *reader, const EventLayout *layout)
{
    map_put(&reader->layout_by_id, layout->metadata_id, (uint32_t)reader->layouts.count);
    ARRAY_PUSH(reader->layouts, *layout);
    if (layout->metadata_id < SKIPPABLE_IDS)
        reader->skipped.has[layout->metadata_id] = false;
    reader->sink.layout(reader->sink.context, layout);
}

void nettrace_reader_only_count(NettraceReader *reader, uint32_t layout)
{
    uint32_t id = reader->layouts.items[layout].metadata_id;
    if (id < SKIPPABLE_IDS)
        reader->skipped.has[id] = true;
}

void blocks_read_metadata(NettraceReader *reader, Cursor *block)
{
    cursor_take(block, cursor_u16(block));
    while (cursor_left(block)) {
        EventLayout layout;
        if (metadata_read_v6(cursor_part(block, cursor_u16(block)), reader->trace->names,
                             &reader->arena, &layout))
            blocks_add_layout(reader, &layout);
        else
            block->failed = true;
    }
}

/* Most stacks belong to events that nobody asks about, so they are only copied here. */
void blocks_read_stacks(NettraceReader *reader, Cursor *block)
{
    uint32_t id = cursor_u32(block);
    uint32_t count = cursor_u32(block);
    size_t base = reader->pending_bytes.len;
    block->failed |= base + block->size > UINT32_MAX;
    if (block->failed)
        return;
    text_append(&reader->pending_bytes, (const char *)block->data, block->size);
    if (reader->pending_stacks.count == 0)
        reader->first_stack_id = id;
    for (; count > 0; count--, id++) {
        uint32_t size = cursor_u32(block);
        PendingStack stack = {(uint32_t)(base + block->pos), size, NO_ID};
        if (!cursor_take(block, size))
            return;
        size_t index = reader->pending_stacks.count;
        if (index == reader->dense_stacks && id - reader->first_stack_id == index)
            reader->dense_stacks++;
        else
            map_put(&reader->scattered_stacks, id, (uint32_t)index);
        ARRAY_PUSH(reader->pending_stacks, stack);
    }
}

static PendingStack *stack_of(const NettraceReader *reader, const NettraceEvent *event)
{
    uint32_t index = map_get(&reader->scattered_stacks, event->stack);
    if (index == NO_ID) {
        index = event->stack - reader->first_stack_id;
        if (index >= reader->dense_stacks)
            return NULL;
    }
    return &reader->pending_stacks.items[index];
}

Slice nettrace_reader_stack_bytes(const NettraceReader *reader, const NettraceEvent *event)
{
    const PendingStack *stack = stack_of(reader, event);
    return stack ? (Slice){reader->pending_bytes.data + stack->start, stack->size} : slice_of("");
}

uint32_t nettrace_reader_stack(NettraceReader *reader, const NettraceEvent *event)
{
    PendingStack *stack = stack_of(reader, event);
    if (!stack)
        return 0;
    if (stack->interned == NO_ID)
        stack->interned = names_intern(
            reader->stacks.bytes, (Slice){reader->pending_bytes.data + stack->start, stack->size});
    return stack->interned;
}

/* The thread says that it has written `sequence` events so far. */
static void account_for(NettraceReader *reader, uint64_t capture_thread, uint32_t sequence)
{
    uint32_t *last = map_slot(&reader->sequence_by_thread, capture_thread);
    int32_t missing = (int32_t)(sequence - (*last == NO_ID ? 0 : *last));
    if (missing > 0)
        reader->lost_events += (uint64_t)missing;
    *last = missing > 0 || *last == NO_ID ? sequence : *last;
}

void blocks_read_sequence_point(NettraceReader *reader, Cursor *block)
{
    enum { FORGET_THREADS = 1, FORGET_METADATA = 2 };
    bool v6 = reader->version == 6;
    cursor_u64(block); /* time */
    uint32_t flags = v6 ? cursor_u32(block) : 0;
    for (uint32_t count = cursor_u32(block); count > 0 && !block->failed; count--) {
        uint64_t thread = v6 ? cursor_varint(block) : cursor_u64(block);
        uint32_t sequence = v6 ? (uint32_t)cursor_varint(block) : cursor_u32(block);
        if (!block->failed)
            account_for(reader, thread, sequence);
    }
    text_clear(&reader->pending_bytes);
    reader->pending_stacks.count = reader->dense_stacks = reader->labels.count = 0;
    map_free(&reader->scattered_stacks);
    map_free(&reader->labels_by_id);
    if (flags & FORGET_THREADS) {
        map_free(&reader->thread_by_index);
        map_free(&reader->sequence_by_thread);
    }
    if (flags & FORGET_METADATA) {
        map_free(&reader->layout_by_id);
        reader->skipped = (SkippedIds){0};
    }
}

static void read_thread(NettraceReader *reader, Cursor *row)
{
    enum { ITEM_NAME = 1, ITEM_PID, ITEM_TID, ITEM_KEY_VALUE };
    Trace *trace = reader->trace;
    uint64_t index = cursor_varint(row);
    uint32_t process = reader->process;
    uint64_t tid = 0;
    NameId name = 0;
    for (bool known = true; known && cursor_left(row);) {
        uint8_t item = cursor_u8(row);
        if (item == ITEM_NAME) {
            name = names_intern(trace->names, read_v6_string(row));
        } else if (item == ITEM_PID) {
            process = trace_process(trace, cursor_varint(row));
        } else if (item == ITEM_TID) {
            tid = cursor_varint(row);
        } else if (item == ITEM_KEY_VALUE) {
            read_v6_string(row);
            read_v6_string(row);
        } else {
            known = false;
        }
    }
    uint32_t thread = trace_thread(trace, process, tid);
    if (name)
        trace->threads.items[thread].name = name;
    map_put(&reader->thread_by_index, index, thread);
}

void blocks_read_threads(NettraceReader *reader, Cursor *block)
{
    while (cursor_left(block)) {
        Cursor row = cursor_part(block, cursor_u16(block));
        read_thread(reader, &row);
        block->failed |= row.failed;
    }
}

void blocks_read_removed_threads(NettraceReader *reader, Cursor *block)
{
    while (cursor_left(block)) {
        uint64_t index = cursor_varint(block);
        uint32_t sequence = (uint32_t)cursor_varint(block);
        if (block->failed)
            return;
        account_for(reader, index, sequence);
        map_put(&reader->sequence_by_thread, index, NO_ID);
    }
}

static Labels read_labels(Cursor *block)
{
    enum {
        ACTIVITY = 1,
        RELATED_ACTIVITY,
        TRACE_ID,
        SPAN_ID,
        STRING,
        NUMBER,
        OPCODE,
        KEYWORDS,
        LEVEL,
        VERSION,
        LAST = 0x80
    };
    Labels labels = {0};
    for (unsigned kind = 0; !(kind & LAST) && !block->failed;) {
        kind = cursor_u8(block);
        switch (kind & (LAST - 1)) {
        case ACTIVITY:
        case RELATED_ACTIVITY:
            for (size_t i = 0; i < ACTIVITY_ID_SIZE; i++)
                ((kind & (LAST - 1)) == ACTIVITY ? labels.activity : labels.related)[i] =
                    cursor_u8(block);
            break;
        case TRACE_ID:
            cursor_take(block, 16);
            break;
        case SPAN_ID:
        case KEYWORDS:
            cursor_u64(block);
            break;
        case STRING:
            read_v6_string(block);
            read_v6_string(block);
            break;
        case NUMBER:
            read_v6_string(block);
            cursor_varint(block);
            break;
        case OPCODE:
            labels.opcode = cursor_u8(block);
            break;
        case LEVEL:
        case VERSION:
            cursor_u8(block);
            break;
        default:
            block->failed = true;
        }
    }
    return labels;
}

void blocks_read_labels(NettraceReader *reader, Cursor *block)
{
    uint32_t id = cursor_u32(block);
    for (uint32_t count = cursor_u32(block); count > 0 && !block->failed; count--, id++) {
        map_put(&reader->labels_by_id, id, (uint32_t)reader->labels.count);
        ARRAY_PUSH(reader->labels, read_labels(block));
    }
}
