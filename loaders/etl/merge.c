#include "loaders/etl/merge.h"

#include "model/core/sort.h"

struct OpenBuffer {
    EtlEvent next;
    Text events;
};

static int by_first_event(const void *context, uint32_t a, uint32_t b)
{
    const BufferEntry *buffers = context;
    return COMPARE(buffers[a].first_ticks, buffers[b].first_ticks);
}

Merge merge_begin(const EtlLog *log)
{
    return (Merge){.log = log,
                   .order = sort_new_ids(log->buffers.count, by_first_event, log->buffers.items)};
}

/* Events of one time keep the order of the file. */
static inline bool is_earlier(DueBuffer a, DueBuffer b)
{
    if (__builtin_expect(a.ticks == b.ticks, 0))
        return a.buffer->next.buffer < b.buffer->next.buffer;
    return a.ticks < b.ticks;
}

static DueBuffer due(OpenBuffer *buffer)
{
    return (DueBuffer){buffer->next.record.ticks, buffer};
}

static void replace_first(Merge *merge, DueBuffer moved)
{
    DueBuffer *heap = merge->heap.items;
    size_t count = merge->heap.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count)
            child += is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void push(Merge *merge, DueBuffer added)
{
    ARRAY_PUSH(merge->heap, added);
    DueBuffer *heap = merge->heap.items;
    size_t at = merge->heap.count - 1;
    for (; at && is_earlier(added, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

/* False when the buffer has no more; it is then set aside to be used again. */
static inline bool advance(Merge *merge, OpenBuffer *buffer)
{
    EtlEvent *next = &buffer->next;
    next->position += next->record.size;
    __builtin_prefetch(buffer->events.data + next->position + 512); /* the other core wrote it */
    RecordOutcome outcome = record_parse((const uint8_t *)buffer->events.data + next->position,
                                         buffer->events.len - next->position, &next->record);
    if (outcome == RECORD_WHOLE)
        return true;
    merge->damaged_buffers += outcome == RECORD_DAMAGED;
    merge->open_bytes -= buffer->events.len;
    ARRAY_PUSH(merge->spare, buffer);
    return false;
}

static bool read_nth(const void *context, size_t number, Text *events, Text *scratch)
{
    const Merge *merge = context;
    return log_read_buffer(merge->log, &merge->log->buffers.items[merge->order[number]], events,
                           scratch);
}

static void open_next(Merge *merge)
{
    enum { WORTH_A_THREAD = 16 };
    const EtlLog *log = merge->log;
    if (!merge->ahead)
        merge->ahead = read_ahead_start(read_nth, merge, log->buffers.count,
                                        log->compressed_buffers > WORTH_A_THREAD);
    uint32_t index = merge->order[merge->opened++];
    const BufferEntry *entry = &log->buffers.items[index];
    OpenBuffer *buffer =
        merge->spare.count ? merge->spare.items[--merge->spare.count] : xcalloc(1, sizeof *buffer);
    buffer->next =
        (EtlEvent){.record.ticks = entry->first_ticks, .buffer = index, .cpu = entry->cpu};
    merge->damaged_buffers += !read_ahead_take(merge->ahead, &buffer->events);
    merge->bytes_read += entry->size;
    merge->open_bytes += buffer->events.len;
    merge->over_limit = merge->open_bytes > MOST_OPEN_BYTES;
    if (advance(merge, buffer))
        push(merge, due(buffer));
}

static inline bool next_buffer_is_due(const Merge *merge)
{
    const EtlLog *log = merge->log;
    return merge->opened < log->buffers.count &&
           (!merge->heap.count || log->buffers.items[merge->order[merge->opened]].first_ticks <=
                                      merge->heap.items[0].ticks);
}

const EtlEvent *merge_next(Merge *merge)
{
    if (merge->started && merge->heap.count) {
        OpenBuffer *buffer = merge->heap.items[0].buffer;
        replace_first(merge, advance(merge, buffer) ? due(buffer)
                                                    : merge->heap.items[--merge->heap.count]);
    }
    merge->started = true;
    while (next_buffer_is_due(merge) && !merge->over_limit)
        open_next(merge);
    if (!merge->heap.count || merge->over_limit)
        return NULL;
    EtlEvent *event = &merge->heap.items[0].buffer->next;
    event->time = log_time(merge->log, event->record.ticks);
    return event;
}

void merge_free(Merge *merge)
{
    for (size_t i = 0; i < merge->heap.count; i++)
        ARRAY_PUSH(merge->spare, merge->heap.items[i].buffer);
    for (size_t i = 0; i < merge->spare.count; i++) {
        text_free(&merge->spare.items[i]->events);
        free(merge->spare.items[i]);
    }
    ARRAY_FREE(merge->heap);
    ARRAY_FREE(merge->spare);
    read_ahead_stop(merge->ahead);
    free(merge->order);
}
