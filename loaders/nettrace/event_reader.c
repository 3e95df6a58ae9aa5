#include "loaders/nettrace/event_reader.h"

#include <unistd.h>

#include "loaders/nettrace/reader.h"

/* Events near each other in time are near each other in the file, in a few runs. */
enum { WINDOW_BYTES = 8 * 1024, WINDOW_COUNT = 256 };

typedef struct {
    uint64_t offset;
    Text bytes;
} Window;

typedef struct {
    EventReader interface;
    Trace *trace;
    Origin *origin;
    uint64_t bytes;
    AddressSpace space;
    IdList kind_by_layout;

    int fd;
    bool *wanted; /* the kinds that `events` holds */
    NettraceReader reader;
    EventList events;
    Window windows[WINDOW_COUNT];
} NettraceLister;

static void ignore_layout(void *context, const EventLayout *layout)
{
}

static void list_event(void *context, const NettraceEvent *event)
{
    NettraceLister *lister = context;
    if (event->layout >= lister->kind_by_layout.count)
        return;
    uint32_t kind = lister->kind_by_layout.items[event->layout];
    if (lister->wanted[kind])
        ARRAY_PUSH(lister->events, (Event){.time = event->time,
                                           .offset = event->payload_offset,
                                           .size = event->payload_size,
                                           .layout = event->layout,
                                           .stack = nettrace_reader_stack(&lister->reader, event),
                                           .kind = kind,
                                           .activity = trace_activity(
                                               lister->trace, activity_or_null(event->activity)),
                                           .thread = event->thread});
}

static const EventList *list(EventReader *self, const bool *wanted_kinds, Error *error)
{
    NettraceLister *lister = (NettraceLister *)self;
    size_t size = lister->trace->event_kinds.count * sizeof *wanted_kinds;
    if (lister->wanted && memcmp(lister->wanted, wanted_kinds, size) == 0)
        return &lister->events;
    if (lister->fd < 0 && (lister->fd = origin_open(lister->origin, error)) < 0)
        return NULL;
    lister->wanted = memcpy(xrealloc(lister->wanted, size, 1), wanted_kinds, size);
    lister->events.count = 0;

    nettrace_reader_free(&lister->reader);
    nettrace_reader_init(&lister->reader, lister->trace,
                         (NettraceSink){ignore_layout, list_event, lister});
    Source source = source_from_fd(lister->fd, lister->origin->path, NULL);
    nettrace_reader_pull(&lister->reader, &source, lister->bytes);
    source_close(&source);

    uint64_t expected = 0;
    for (size_t kind = 0; kind < lister->trace->event_kinds.count; kind++)
        expected += wanted_kinds[kind] ? lister->trace->event_kinds.items[kind].count : 0;
    if (lister->events.count == expected)
        return &lister->events;
    free(lister->wanted);
    lister->wanted = NULL;
    error_set(error, "the file changed after it was loaded; reload it");
    return NULL;
}

/* Fails when the file has shrunk. */
static Cursor payload_of(NettraceLister *lister, const Event *event)
{
    uint64_t start = event->offset - event->offset % WINDOW_BYTES;
    size_t needed = (size_t)(event->offset - start) + event->size;
    Window *window = &lister->windows[start / WINDOW_BYTES % WINDOW_COUNT];
    if (window->offset != start || window->bytes.len < needed) {
        size_t size = MAX(needed, (size_t)WINDOW_BYTES);
        text_clear(&window->bytes);
        ssize_t got = pread(lister->fd, text_room(&window->bytes, size), size, (off_t)start);
        text_truncate(&window->bytes, got < 0 ? 0 : (size_t)got);
        window->offset = start;
    }
    Cursor cursor = cursor_on(text_str(&window->bytes), window->bytes.len);
    cursor_take(&cursor, event->offset - start);
    return cursor_part(&cursor, event->size);
}

static void fields(EventReader *self, const Event *event, Arena *arena, EventFields *out)
{
    NettraceLister *lister = (NettraceLister *)self;
    Cursor payload = payload_of(lister, event);
    if (payload.failed)
        ARRAY_PUSH(*out, (EventField){"Error",
                                      .value = "the file changed after it was loaded; reload it"});
    else
        fields_decode(lister->reader.layouts.items[event->layout].fields, payload,
                      lister->reader.stacks.pointer_size, arena, out);
}

static void stack(EventReader *self, const Event *event, EventFrames *out)
{
    NettraceLister *lister = (NettraceLister *)self;
    uint32_t process = lister->trace->threads.items[event->thread].process;
    address_space_resolve_frames(&lister->space, &lister->reader.stacks, event->stack, process,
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
    ARRAY_FREE(lister->events);
    free(lister->wanted);
    free(lister);
}

EventReader *nettrace_event_reader(Trace *trace, const Origin *origin, uint64_t bytes,
                                   AddressSpace space, IdList kind_by_layout)
{
    NettraceLister *lister = xcalloc(1, sizeof *lister);
    *lister = (NettraceLister){.interface = {list, fields, stack, free_lister},
                               .trace = trace,
                               .origin = origin_keep(origin),
                               .bytes = bytes,
                               .space = space,
                               .kind_by_layout = kind_by_layout,
                               .fd = -1};
    return &lister->interface;
}
