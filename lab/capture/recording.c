#include "lab/capture/recording.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "lab/files/new_file.h"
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
    NewFile file;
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
    NewFile file;
    NewFileRules rules = {.replaces = true, .is_private = true, .draft_ending = ".incomplete"};
    if (!new_file_open(&file, path, rules, error))
        return NULL;
    file.rules.is_durable = file.replaces_content;
    Recording *recording = xcalloc(1, sizeof *recording);
    *recording = (Recording){status, file, .names = names_new()};
    nettrace_reader_init(&recording->reader, trace_new(recording->names),
                         (NettraceSink){on_layout, on_event, recording});
    return recording;
}

static size_t write_some(Recording *recording, Slice bytes)
{
    size_t done = 0;
    while (done < bytes.len && !recording->status->write_errno) {
        ssize_t wrote = write(recording->file.fd, bytes.data + done, bytes.len - done);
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

bool recording_has_trace(const Recording *recording)
{
    /* A format that is newer than our reader is still worth keeping. */
    return recording->reader.trace->pointer_size || recording->reader.version > 6;
}

static bool keep(NewFile *file, CaptureStatus *status, Error *error)
{
    bool spares_earlier = *status->shortfall.message && file->replaces_content;
    if (!spares_earlier && new_file_keep(file, error))
        return true;
    snprintf(status->kept_as, sizeof status->kept_as, "%s", text_str(&file->draft));
    new_file_keep_draft(file);
    Error cause = spares_earlier ? (Error){""} : *error;
    return spares_earlier || error_set(error, "%.600s; what was recorded is in %.380s",
                                       cause.message, status->kept_as);
}

bool recording_close(Recording *recording, Error *error)
{
    NettraceReader *reader = &recording->reader;
    bool ok = !recording_has_trace(recording) || keep(&recording->file, recording->status, error);
    new_file_close(&recording->file);
    Trace *trace = reader->trace;
    nettrace_reader_free(reader);
    trace_free(trace);
    names_free(recording->names);
    ARRAY_FREE(recording->kinds);
    text_free(&recording->unread);
    free(recording);
    return ok;
}
