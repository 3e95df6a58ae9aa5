#include "lab/capture/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "lab/capture/provider_note.h"
#include "lab/files/new_file.h"
#include "lab/ipc/providers.h"
#include "loaders/clr/schemas.h"
#include "loaders/nettrace/provider_events.h"

enum { GC_START = 1, GC_END = 2, GC_BULK_NODE = 18, PGO_DATA = 298 };
enum { OLDEST_GENERATION = 2, BACKGROUND_GC = 1 };

struct Recording {
    CaptureStatus *status;
    NewFile file;
    Names *names;
    NettraceEvents events;
    Text unread;
    Text note; /* until it is written */
    uint32_t dumping_gc;
};

static CaptureStatus *status_of(void *recording)
{
    return ((Recording *)recording)->status;
}

static void count_rundown(void *recording, const RuntimeEvent *event, Cursor *payload)
{
    status_of(recording)->rundown_events++;
}

static void count_sample(void *recording, const RuntimeEvent *event, Cursor *payload)
{
    status_of(recording)->samples++;
    status_of(recording)->slow_samples += cursor_varint(payload) > 1;
}

/* Beside ours, the runtime's samples are only events that were asked for. */
static void count_runtime_sample(void *recording, const RuntimeEvent *event, Cursor *payload)
{
    status_of(recording)->samples += !sampler_choice_is_own(status_of(recording)->sampler);
}

static void count_lost_samples(void *recording, const RuntimeEvent *event, Cursor *payload)
{
    status_of(recording)->lost_samples += cursor_varint(payload);
}

static void count_counter(void *recording, const RuntimeEvent *event, Cursor *payload)
{
    Slice name = names_slice(event->trace->names, event->type->name);
    status_of(recording)->counter_events +=
        slice_is(name, "EventCounters") || slice_ends(name, "ValuePublished");
}

static void count_profile(void *recording, const RuntimeEvent *event, Cursor *payload)
{
    status_of(recording)->pgo_events++;
}

static void follow_heap_dump(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Recording *recording = state;
    uint32_t id = event->type->id;
    uint32_t first = cursor_u32(payload);
    uint32_t second = cursor_u32(payload);
    cursor_u32(payload);
    if (id == GC_START && second == OLDEST_GENERATION && cursor_u32(payload) != BACKGROUND_GC)
        recording->dumping_gc = first;
    else if (id == GC_END && first == recording->dumping_gc && recording->status->heap_objects)
        recording->status->heap_dumped = true;
    else if (id == GC_BULK_NODE)
        recording->status->heap_objects += second;
}

static const DecoderRow rows[] = {
    {RUNDOWN_PROVIDER, ANY_EVENT, .read = count_rundown},
    {"Universal.Events", .name = "cpu", .read = count_sample},
    {RUNTIME_SAMPLER, ANY_EVENT, .read = count_runtime_sample},
    {SAMPLER_PROVIDER, .name = "LostSamples", .read = count_lost_samples},
    {NULL, .name = "EventCounters", .read = count_counter},
    {"System.Diagnostics.Metrics", ANY_EVENT, .read = count_counter},
    {RUNTIME_PROVIDER, PGO_DATA, .read = count_profile},
    {RUNTIME_PROVIDER, GC_START, .read = follow_heap_dump},
    {RUNTIME_PROVIDER, GC_END, .read = follow_heap_dump},
    {RUNTIME_PROVIDER, GC_BULK_NODE, .read = follow_heap_dump},
};

static const EventDecoder progress_decoder = {DECODER_ROWS(rows)};

Recording *recording_open(const char *path, CaptureStatus *status, Error *error)
{
    NewFile file;
    NewFileRules rules = {.replaces = true, .is_private = true, .draft_ending = ".incomplete"};
    if (!new_file_open(&file, path, rules, error))
        return NULL;
    file.rules.is_durable = file.replaces_content;
    Recording *recording = xcalloc(1, sizeof *recording);
    *recording = (Recording){status, file, .names = names_new()};
    consumer_add(&recording->events.consumer, &progress_decoder, recording);
    nettrace_events_init(&recording->events, trace_new(recording->names));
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

static void add(Recording *recording, Slice bytes)
{
    CaptureStatus *status = recording->status;
    NettraceReader *reader = &recording->events.reader;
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
    status->events = reader->trace->event_count;
    status->lost_events = reader->lost_events;
    status->whole = reader->state == READER_ENDED;
    if (reader->state == READER_STOPPED)
        error_set(&status->shortfall, "from byte %llu on the trace cannot be read: %.500s",
                  (unsigned long long)reader->offset, reader->problem.message);
}

void recording_note_providers(Recording *recording, const Providers *providers)
{
    provider_note_spell(providers, &recording->note);
}

void recording_add(Recording *recording, Slice bytes)
{
    const NettraceReader *reader = &recording->events.reader;
    /* A byte at a time, to stop where the header ends. */
    for (; recording->note.len && bytes.len && reader->state < READER_IN_BODY;
         bytes = slice_from(bytes, 1))
        add(recording, slice_until(bytes, 1));
    if (recording->note.len && reader->state == READER_IN_BODY) {
        Text block = {0};
        provider_note_encode(text_slice(&recording->note), reader->version, reader->offset, &block);
        add(recording, text_slice(&block));
        text_free(&block);
        text_clear(&recording->note);
    }
    add(recording, bytes);
}

static bool write_at(int fd, Slice bytes, uint64_t offset)
{
    return pwrite(fd, bytes.data, bytes.len, (off_t)offset) == (ssize_t)bytes.len;
}

void recording_add_annex(Recording *recording, const AnnexSources *sources)
{
    CaptureStatus *status = recording->status;
    int fd = recording->file.fd;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    bool can = status->whole && !status->write_errno && recording->file.folder >= 0 &&
               status->bytes == recording->events.reader.offset;
    int readable = can ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (readable < 0)
        return;
    NettraceWriter writer;
    uint64_t end_tag = nettrace_writer_resume(&writer, &recording->events.reader);
    uint32_t events = annex_write(&writer, readable, sources);
    nettrace_writer_end(&writer);
    /* The end tag is replaced last, so that a full disk or a kill leaves a whole trace. */
    Slice annex = text_slice(&writer.out);
    size_t tag_size = (size_t)(status->bytes - end_tag);
    if (events && write_at(fd, slice_from(annex, tag_size), status->bytes) &&
        write_at(fd, slice_until(annex, tag_size), end_tag)) {
        status->bytes = end_tag + annex.len;
        status->events += events;
    } else if (ftruncate(fd, (off_t)status->bytes) != 0) {
        status->write_errno = errno;
    }
    nettrace_writer_free(&writer);
    close(readable);
}

bool recording_has_trace(const Recording *recording)
{
    /* A format that is newer than our reader is still worth keeping. */
    return recording->events.reader.trace->pointer_size || recording->events.reader.version > 6;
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
    NettraceReader *reader = &recording->events.reader;
    bool ok = !recording_has_trace(recording) || keep(&recording->file, recording->status, error);
    new_file_close(&recording->file);
    Trace *trace = reader->trace;
    nettrace_events_free(&recording->events);
    trace_free(trace);
    names_free(recording->names);
    text_free(&recording->unread);
    text_free(&recording->note);
    free(recording);
    return ok;
}
