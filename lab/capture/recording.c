#include "lab/capture/recording.h"

#include <errno.h>
#include <unistd.h>

#include "lab/files.h"
#include "lab/replacement.h"
#include "loaders/clr/runtime_events.h"
#include "loaders/nettrace/reader.h"

enum { GC_START = 1, GC_END = 2, GC_BULK_NODE = 18, PGO_DATA = 298 };
enum { OLDEST_GENERATION = 2, BACKGROUND_GC = 1 };

typedef struct {
    RuntimeProvider provider;
    bool is_sample, is_counter;
} LayoutKind;

struct Recording {
    CaptureStatus *status;
    Replacement file;
    int fd;
    Names *names;
    NettraceReader reader;
    ARRAY(LayoutKind) kinds; /* of each layout */
    Text unread;
    uint32_t dumping_gc;
};

static void on_layout(void *context, const EventLayout *layout)
{
    Recording *recording = context;
    Slice provider = names_slice(recording->names, layout->provider);
    Slice name = names_slice(recording->names, layout->name);
    ARRAY_PUSH(recording->kinds,
               (LayoutKind){runtime_provider_named(provider.data),
                            slice_is(provider, "Microsoft-DotNETCore-SampleProfiler"),
                            slice_is(name, "EventCounters") || slice_ends(name, "ValuePublished")});
}

static void on_runtime_event(Recording *recording, uint32_t id, Cursor payload)
{
    CaptureStatus *status = recording->status;
    uint32_t first = cursor_u32(&payload);
    uint32_t second = cursor_u32(&payload);
    cursor_u32(&payload);
    uint32_t gc_type = cursor_u32(&payload);
    if (id == GC_START && second == OLDEST_GENERATION && gc_type != BACKGROUND_GC)
        recording->dumping_gc = first;
    else if (id == GC_END && first == recording->dumping_gc && status->heap_objects)
        status->heap_dumped = true;
    else if (id == GC_BULK_NODE)
        status->heap_objects += second;
    else if (id == PGO_DATA)
        status->pgo_events++;
}

static void on_event(void *context, const NettraceEvent *event)
{
    Recording *recording = context;
    LayoutKind kind = recording->kinds.items[event->layout];
    recording->status->events++;
    recording->status->rundown_events += kind.provider == PROVIDER_RUNDOWN;
    recording->status->samples += kind.is_sample;
    recording->status->counter_events += kind.is_counter;
    if (kind.provider == PROVIDER_RUNTIME)
        on_runtime_event(recording, recording->reader.layouts.items[event->layout].event_id,
                         cursor_on(event->payload, event->payload_size));
}

Recording *recording_open(const char *path, CaptureStatus *status, Error *error)
{
    Replacement file;
    int fd = replacement_open(&file, path);
    if (fd < 0) {
        error_cannot_write(error, path);
        return NULL;
    }
    Recording *recording = xcalloc(1, sizeof *recording);
    *recording = (Recording){status, file, fd, .names = names_new()};
    nettrace_reader_init(&recording->reader, trace_new(recording->names),
                         (NettraceSink){on_layout, on_event, recording});
    return recording;
}

static size_t write_some(Recording *recording, Slice bytes)
{
    size_t done = 0;
    /* What a link leads to keeps its content until there is a trace to put there. */
    if (!recording->status->bytes && ftruncate(recording->fd, 0) != 0 && errno != EINVAL)
        recording->status->write_errno = errno;
    while (done < bytes.len && !recording->status->write_errno) {
        ssize_t wrote = write(recording->fd, bytes.data + done, bytes.len - done);
        if (wrote > 0)
            done += (size_t)wrote;
        else if (wrote == 0 || errno != EINTR)
            recording->status->write_errno = wrote ? errno : ENOSPC;
    }
    return done;
}

void recording_add(Recording *recording, Slice bytes)
{
    CaptureStatus *status = recording->status;
    NettraceReader *reader = &recording->reader;
    Text *unread = &recording->unread;
    if (!bytes.len)
        return;
    bytes = slice_until(bytes, write_some(recording, bytes));
    status->bytes += bytes.len;
    if (reader->state >= READER_ENDED)
        return;
    text_add_slice(unread, bytes);
    if (unread->len < reader->wanted)
        return;
    size_t consumed = nettrace_reader_feed(reader, text_slice(unread));
    memmove(unread->data, unread->data + consumed, unread->len - consumed);
    text_truncate(unread, unread->len - consumed);
    status->lost_events = reader->lost_events;
    status->whole = reader->state == READER_ENDED;
    if (reader->state == READER_STOPPED)
        error_set(&status->shortfall, "from byte %llu on the trace cannot be read: %.500s",
                  (unsigned long long)reader->offset, reader->problem.message);
}

bool recording_close(Recording *recording, bool *kept, Error *error)
{
    Replacement *file = &recording->file;
    NettraceReader *reader = &recording->reader;
    /* A format that is newer than our reader is still worth keeping. */
    *kept = reader->trace->pointer_size || reader->version > 6;
    if (close(recording->fd) != 0 && !recording->status->write_errno) {
        recording->status->write_errno = errno;
        recording->status->whole = false;
    }
    bool ok = !*kept || replacement_keep(file) ||
              error_set(error, "%.400s: cannot write: %s; the trace is in %.400s", file->path,
                        strerror(errno), text_str(&file->temporary));
    replacement_end(file, !*kept);
    Trace *trace = reader->trace;
    nettrace_reader_free(reader);
    trace_free(trace);
    names_free(recording->names);
    ARRAY_FREE(recording->kinds);
    text_free(&recording->unread);
    free(recording);
    return ok;
}
