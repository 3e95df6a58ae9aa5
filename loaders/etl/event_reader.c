#include "loaders/etl/event_reader.h"

#include "loaders/clr/decoder.h"
#include "loaders/etl/kernel_events.h"
#include "loaders/etl/stack_join.h"
#include "model/core/work.h"

/* Events near each other in time are in one buffer of each processor. */
enum { MOST_KEPT_BUFFERS = 256, MOST_KEPT_BYTES = 128 * 1024 * 1024 };

#define FILE_CHANGED "the file changed after it was loaded; reload it"

typedef struct {
    uint32_t buffer;
    uint64_t last_use; /* 0 while it is empty */
    Text events;
} KeptBuffer;

typedef struct {
    EventReader interface;
    Trace *trace;
    EtlKnowledge known;
    size_t layout_count;

    bool *wanted; /* the kinds that `events` holds */
    EventList *events;
    RawStacks stacks;
    KeptBuffer kept[MOST_KEPT_BUFFERS];
    uint64_t uses;
    Text scratch;
} EtlLister;

static void list_event(EtlLister *lister, StackJoin *join, const EtlEvent *event, uint32_t layout)
{
    const EtlRecord *record = &event->record;
    uint32_t pid = NO_ID;
    uint32_t tid = NO_ID;
    kernel_event_subject(record, &pid, &tid);
    Cursor payload = record->payload;
    bool is_sample = record->header == HEADER_KERNEL &&
                     (record->id == EVENT_SAMPLE || record->id == EVENT_COUNTER_SAMPLE);
    stack_join_add_owner(join, event, record->tid == NO_ID ? tid : record->tid,
                         is_sample ? record_pointer(record, &payload) : 0);
    ARRAY_PUSH(
        *lister->events,
        (Event){.time = event->time,
                .offset = map_pair(event->buffer, event->position),
                .layout = layout,
                .activity = trace_activity(lister->trace, activity_or_null(record->activity)),
                .kind = lister->known.catalog->layouts.items[layout].kind,
                .thread = machine_find_thread(&lister->known.machine, pid, tid, event->time)});
}

static void read_all(EtlLister *lister)
{
    Catalog *catalog = lister->known.catalog;
    StackJoin join = stack_join_begin(lister->trace->pointer_size);
    Merge merge = merge_begin(&lister->known.log);
    size_t seen = 0;
    for (const EtlEvent *event = NULL;
         work_goes_on(seen++, lister->trace->event_count) && (event = merge_next(&merge));) {
        uint32_t layout = catalog_layout_of(catalog, &event->record);
        bool wanted =
            layout < lister->layout_count && lister->wanted[catalog->layouts.items[layout].kind];
        if (wanted)
            list_event(lister, &join, event, layout);
        if (catalog->layouts.items[layout].is_of_runtime)
            stack_join_follow_runtime(&join, &event->record,
                                      wanted ? (uint32_t)join.owners.count - 1 : NO_ID);
        if (event->record.header == HEADER_KERNEL && lister->known.trusts_stacks)
            stack_join_read(&join, event);
    }
    stack_join_finish(&join, &lister->stacks, true);
    for (size_t i = 0; i < lister->events->count; i++)
        lister->events->items[i].stack = join.owners.items[i].stack;
    merge_free(&merge);
    stack_join_free(&join);
}

static EventList *list(EventReader *self, const bool *wanted_kinds, Error *error)
{
    EtlLister *lister = (EtlLister *)self;
    size_t size = lister->trace->event_kinds.count * sizeof *wanted_kinds;
    if (lister->wanted && memcmp(lister->wanted, wanted_kinds, size) == 0)
        return event_list_hold(lister->events);
    lister->wanted = memcpy(xrealloc(lister->wanted, size, 1), wanted_kinds, size);
    event_list_release(lister->events);
    lister->events = event_list_new();
    read_all(lister);
    uint64_t unlisted = lister->events->count;
    for (size_t kind = 0; kind < lister->trace->event_kinds.count; kind++)
        unlisted -= wanted_kinds[kind] ? lister->trace->event_kinds.items[kind].count : 0;
    if (!unlisted && work_state() == WORK_WANTED)
        return event_list_hold(lister->events);
    free(lister->wanted);
    lister->wanted = NULL;
    error_set(error, FILE_CHANGED);
    return NULL;
}

static Slice events_of(EtlLister *lister, uint32_t buffer)
{
    const BufferEntry *entry = &lister->known.log.buffers.items[buffer];
    size_t count = MIN(MOST_KEPT_BYTES / entry->used, (size_t)MOST_KEPT_BUFFERS);
    KeptBuffer *best = lister->kept;
    for (KeptBuffer *kept = lister->kept; kept < lister->kept + count; kept++) {
        if (kept->last_use && kept->buffer == buffer) {
            kept->last_use = ++lister->uses;
            return text_slice(&kept->events);
        }
        best = kept->last_use < best->last_use ? kept : best;
    }
    best->buffer = buffer;
    best->last_use = ++lister->uses;
    log_read_buffer(&lister->known.log, entry, &best->events, &lister->scratch);
    return text_slice(&best->events);
}

static void fields(EventReader *self, const Event *event, Arena *arena, EventFields *out)
{
    EtlLister *lister = (EtlLister *)self;
    Catalog *catalog = lister->known.catalog;
    Slice bytes =
        slice_from(events_of(lister, (uint32_t)(event->offset >> 32)), (uint32_t)event->offset);
    EtlRecord record = {0};
    if (record_parse((const uint8_t *)bytes.data, bytes.len, &record) == RECORD_WHOLE &&
        catalog_layout_of(catalog, &record) == event->layout)
        catalog_decode(catalog, &catalog->layouts.items[event->layout], &record, arena, out);
    else
        ARRAY_PUSH(*out, (EventField){"Error", .value = FILE_CHANGED});
}

static void stack(EventReader *self, const Event *event, EventFrames *out)
{
    EtlLister *lister = (EtlLister *)self;
    address_space_resolve_frames(&lister->known.space, &lister->stacks, event->stack,
                                 lister->trace->threads.items[event->thread].process, event->time,
                                 out);
}

static void free_lister(EventReader *self)
{
    EtlLister *lister = (EtlLister *)self;
    for (size_t i = 0; i < MOST_KEPT_BUFFERS; i++)
        text_free(&lister->kept[i].events);
    log_close(&lister->known.log);
    catalog_free(lister->known.catalog);
    machine_free(&lister->known.machine);
    address_space_free(&lister->known.space);
    names_free(lister->stacks.bytes);
    text_free(&lister->scratch);
    event_list_release(lister->events);
    free(lister->wanted);
    free(lister);
}

EventReader *etl_event_reader(Trace *trace, const EtlKnowledge *known)
{
    EtlLister *lister = xcalloc(1, sizeof *lister);
    *lister = (EtlLister){.interface = {list, fields, stack, free_lister},
                          .trace = trace,
                          .known = *known,
                          .layout_count = known->catalog->layouts.count,
                          .stacks = {names_new(), .pointer_size = sizeof(uint64_t)}};
    return &lister->interface;
}
