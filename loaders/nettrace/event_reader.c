#include "loaders/nettrace/event_reader.h"

#include <unistd.h>

#include "loaders/nettrace/parallel.h"
#include "model/core/work.h"

/* Events near each other in time are near each other in the file, in a few runs. */
enum { WINDOW_BYTES = 8 * 1024, WINDOW_COUNT = 256, PASS_WINDOW_BYTES = 128 * 1024 };

#define FILE_CHANGED "the file changed after it was loaded; reload it"

typedef struct {
    EventReader interface;
    Trace *trace;
    Origin *origin;
    uint64_t bytes;
    AddressSpace space;
    IdList kind_by_layout;

    int fd;
    bool *wanted;          /* the kinds that `events` holds */
    EventList *events;     /* the latest list */
    NettraceReader reader; /* which made it, and has the layouts */
    RawStacks stacks;      /* of every list */
    PayloadWindow windows[WINDOW_COUNT];
} NettraceLister;

typedef struct {
    NettraceLister *lister;
    const bool *wanted;
    NettraceReader reader;
    EventList *events;
} EventListing;

static bool is_listed(const EventListing *listing, uint32_t layout)
{
    const IdList *kinds = &listing->lister->kind_by_layout;
    return layout < kinds->count && listing->wanted[kinds->items[layout]];
}

static void judge_layout(void *context, const EventLayout *layout)
{
    EventListing *listing = context;
    uint32_t index = (uint32_t)listing->reader.layouts.count - 1;
    if (!is_listed(listing, index))
        nettrace_reader_only_count(&listing->reader, index);
}

static void ignore_count(void *context, uint32_t layout, uint32_t events, int64_t latest)
{
}

static void list_event(void *context, const NettraceEvent *event)
{
    EventListing *listing = context;
    if (!is_listed(listing, event->layout))
        return;
    ARRAY_PUSH(*listing->events,
               (Event){.time = event->time,
                       .offset = event->payload_offset,
                       .size = event->payload_size,
                       .layout = event->layout,
                       .stack = nettrace_reader_stack(&listing->reader, event),
                       .kind = listing->lister->kind_by_layout.items[event->layout],
                       .activity = trace_activity(listing->lister->trace, event->activity),
                       .thread = event->thread});
}

static void read_listing(NettraceLister *lister, EventListing *listing)
{
    NettraceReader *reader = &listing->reader;
    nettrace_reader_init(reader, lister->trace,
                         (NettraceSink){judge_layout, list_event, listing, ignore_count});
    RawStacks own = reader->stacks;
    reader->stacks = lister->stacks;
    Source source = source_from_fd(lister->fd, lister->origin->path, &WORK_PROGRESS);
    nettrace_pull_in_parallel(reader, &source, lister->bytes);
    source_close(&source);
    reader->stacks = own;
}

static EventList *list(EventReader *self, const bool *wanted_kinds, Error *error)
{
    NettraceLister *lister = (NettraceLister *)self;
    size_t size = lister->trace->event_kinds.count * sizeof *wanted_kinds;
    if (lister->wanted && memcmp(lister->wanted, wanted_kinds, size) == 0)
        return event_list_hold(lister->events);
    if (lister->fd < 0 &&
        (lister->fd = origin_open_watched(lister->origin, &WORK_PROGRESS, error)) < 0)
        return NULL;
    size_t expected = 0;
    for (size_t kind = 0; kind < lister->trace->event_kinds.count; kind++)
        expected += wanted_kinds[kind] ? lister->trace->event_kinds.items[kind].count : 0;

    EventListing listing = {lister, wanted_kinds, .events = event_list_new()};
    ARRAY_RESERVE(*listing.events, expected);
    read_listing(lister, &listing);
    if (listing.events->count != expected || work_state() != WORK_WANTED) {
        nettrace_reader_free(&listing.reader);
        event_list_release(listing.events);
        error_set(error, FILE_CHANGED);
        return NULL;
    }
    /* An earlier list may still be in use, and needs its layouts. */
    bool knows_more = listing.reader.layouts.count > lister->reader.layouts.count;
    nettrace_reader_free(knows_more ? &lister->reader : &listing.reader);
    if (knows_more)
        lister->reader = listing.reader;
    event_list_release(lister->events);
    lister->events = listing.events;
    lister->wanted = memcpy(xrealloc(lister->wanted, size, 1), wanted_kinds, size);
    return event_list_hold(lister->events);
}

/* Its data is NULL when the file has shrunk. */
static Slice read_payload(int fd, const Event *event, PayloadWindow *window, size_t window_bytes)
{
    uint64_t start = event->offset - event->offset % window_bytes;
    size_t needed = (size_t)(event->offset - start) + event->size;
    if (window->offset != start || window->bytes.len < needed) {
        size_t size = MAX(needed, window_bytes + window_bytes / 8);
        text_clear(&window->bytes);
        ssize_t got = pread(fd, text_room(&window->bytes, size), size, (off_t)start);
        text_truncate(&window->bytes, got < 0 ? 0 : (size_t)got);
        window->offset = start;
    }
    if (window->bytes.len < needed)
        return (Slice){0};
    return (Slice){text_str(&window->bytes) + (event->offset - start), event->size};
}

static Slice payload(const EventReader *self, const Event *event, PayloadWindow *window)
{
    return read_payload(((const NettraceLister *)self)->fd, event, window, PASS_WINDOW_BYTES);
}

static void decode(const EventReader *self, const Event *event, Slice bytes, Arena *arena,
                   EventFields *out)
{
    const NettraceLister *lister = (const NettraceLister *)self;
    if (!bytes.data)
        ARRAY_PUSH(*out, (EventField){"Error", .value = FILE_CHANGED});
    else
        fields_decode(lister->reader.layouts.items[event->layout].fields,
                      cursor_on(bytes.data, bytes.len), lister->stacks.pointer_size, arena, out);
}

static void fields(EventReader *self, const Event *event, Arena *arena, EventFields *out)
{
    NettraceLister *lister = (NettraceLister *)self;
    PayloadWindow *window = &lister->windows[event->offset / WINDOW_BYTES % WINDOW_COUNT];
    decode(self, event, read_payload(lister->fd, event, window, WINDOW_BYTES), arena, out);
}

static void stack(EventReader *self, const Event *event, EventFrames *out)
{
    NettraceLister *lister = (NettraceLister *)self;
    uint32_t process = lister->trace->threads.items[event->thread].process;
    address_space_resolve_frames(&lister->space, &lister->stacks, event->stack, process,
                                 event->time, out);
}

static void free_lister(EventReader *self)
{
    NettraceLister *lister = (NettraceLister *)self;
    if (lister->fd >= 0)
        close(lister->fd);
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        text_free(&lister->windows[i].bytes);
    origin_free(lister->origin);
    address_space_free(&lister->space);
    nettrace_reader_free(&lister->reader);
    ARRAY_FREE(lister->kind_by_layout);
    event_list_release(lister->events);
    names_free(lister->stacks.bytes);
    free(lister->wanted);
    free(lister);
}

EventReader *nettrace_event_reader(Trace *trace, const Origin *origin, uint64_t bytes,
                                   AddressSpace space, IdList kind_by_layout)
{
    NettraceLister *lister = xcalloc(1, sizeof *lister);
    *lister = (NettraceLister){.interface = {list, fields, stack, free_lister, payload, decode},
                               .stacks = {names_new(), .pointer_size = trace->pointer_size},
                               .trace = trace,
                               .origin = origin_keep(origin),
                               .bytes = bytes,
                               .space = space,
                               .kind_by_layout = kind_by_layout,
                               .fd = -1};
    return &lister->interface;
}
