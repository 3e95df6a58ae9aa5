#include "lab/capture/joiner.h"

#include "lab/capture/nettrace_writer.h"
#include "lab/files/encode.h"
#include "lab/sampler/target.h"
#include "loaders/clr/decoder.h"
#include "loaders/clr/schemas.h"
#include "model/core/sort.h"

#define SECOND UINT64_C(1000000000)
/* A runtime sends what it has ten times a second, so after this long it has nothing older. */
#define QUIET (3 * SECOND)
enum { BATCH = 1 << 12, MOST_HELD_BYTES = 64 << 20, OUTPUT_BYTES = 1 << 20, GUID = 16 };

static const struct {
    const char *provider, *name;
    uint32_t id;
} entry_events[ENTRY_KIND_COUNT] = {
    [ENTRY_CPU] = {"Universal.Events", "cpu", 1},
    [ENTRY_BLOCKED] = {"Universal.Events", "cswitch", 2},
    [ENTRY_THREAD_TIMES] = {SAMPLER_PROVIDER, "ThreadTimes", 2},
    [ENTRY_LOST] = {SAMPLER_PROVIDER, "LostSamples", 3},
    [ENTRY_SAMPLER] = {SAMPLER_PROVIDER, "Sampler", 1},
    [ENTRY_PROCESS] = {"Universal.System", "ExistingProcess", 0},
    [ENTRY_MAPPING] = {"Universal.System", "ProcessMapping", 3},
    [ENTRY_SYMBOL] = {"Universal.System", "ProcessSymbol", 4},
    [ENTRY_MAPPING_METADATA] = {"Universal.System", "ProcessMappingMetadata", 5},
};

/* An event that waits for its turn. It owns the bytes that it refers to. */
typedef struct {
    WrittenEvent event;
    char *bytes;
    JournalKind kind; /* ENTRY_KIND_COUNT for the runtime's */
} Held;

typedef struct {
    uint32_t id; /* in the new trace */
    bool is_rundown;
} JoinedLayout;

struct Joiner {
    SamplerStart start;
    bool is_live, has_header, has_ended;
    bool copies; /* the stream goes through as it is */
    Error problem;
    Names *names;
    NettraceReader reader;
    Text unread;
    uint64_t dropped; /* how much of the stream came before `unread` */
    JournalReader journal;
    NettraceWriter writer;
    Arena arena;

    ARRAY(JoinedLayout) layouts;
    uint32_t entry_layouts[ENTRY_KIND_COUNT];
    Map thread_by_tid, capture_thread_by_tid;
    uint32_t sampler_thread, sampler_sequence;
    ARRAY(Held) held;
    size_t held_bytes;
    CodePages *pages;  /* may be NULL */
    Text stub_symbols; /* their payloads, each after its length */

    /* In the runtime's ticks, which are ours plus `offset`. Each source has nothing older to give.
     */
    uint64_t events_until, samples_until;
    uint64_t offset, written_until;
    uint64_t rundown_from; /* what the process does from then on is our doing */
    uint64_t quiet_ns, asked_at;
    uint64_t late_samples;
};

static uint64_t pid_of(const Joiner *joiner)
{
    return joiner->reader.trace->processes.items[joiner->reader.process].pid;
}

static void write_header(Joiner *joiner)
{
    const NettraceReader *reader = &joiner->reader;
    if (joiner->has_header || joiner->copies)
        return;
    joiner->copies = reader->version != 4 || reader->ns_per_tick != 1 ||
                     reader->trace->pointer_size != sizeof(uint64_t) ||
                     pid_of(joiner) != joiner->start.own_pid;
    if (joiner->copies) {
        error_set(&joiner->problem, "the samples could not be joined to this runtime's events; "
                                    "record again with --sampler runtime");
        return;
    }
    /* A process in a time namespace has a clock of its own. */
    if (joiner->is_live &&
        (reader->start_ticks < joiner->start.started || reader->start_ticks > clock_ns()))
        joiner->offset = reader->start_ticks - joiner->start.started;
    joiner->has_header = true;
    joiner->written_until = reader->start_ticks;
    nettrace_writer_header(&joiner->writer, reader, SAMPLE_INTERVAL_NS);
    joiner->sampler_thread =
        nettrace_writer_thread(&joiner->writer, pid_of(joiner), pid_of(joiner), (Slice){0});
}

static void on_layout(void *context, const EventLayout *layout)
{
    Joiner *joiner = context;
    write_header(joiner);
    if (joiner->copies)
        return;
    const char *provider = names_text(joiner->names, layout->provider);
    ARRAY_PUSH(joiner->layouts,
               (JoinedLayout){nettrace_writer_layout(&joiner->writer, provider, layout->event_id,
                                                     &layout->declared),
                              strcmp(provider, RUNDOWN_PROVIDER) == 0});
}

static uint32_t thread_index(Joiner *joiner, Map *by_tid, uint64_t tid)
{
    uint32_t *index = map_slot(by_tid, tid);
    if (*index == NO_ID)
        *index = nettrace_writer_thread(&joiner->writer, pid_of(joiner), tid, (Slice){0});
    return *index;
}

static Slice copy_to(char **room, Slice bytes)
{
    Slice copy = {*room, bytes.len};
    if (bytes.len)
        memcpy(*room, bytes.data, bytes.len);
    *room += bytes.len;
    return copy;
}

static size_t size_of(const WrittenEvent *event)
{
    return sizeof(Held) + event->activity_ids.len + event->stack.len + event->payload.len;
}

static void hold(Joiner *joiner, JournalKind kind, WrittenEvent event)
{
    char *bytes = xmalloc(size_of(&event) - sizeof(Held) + 1, 1);
    char *room = bytes;
    event.activity_ids = copy_to(&room, event.activity_ids);
    event.stack = copy_to(&room, event.stack);
    event.payload = copy_to(&room, event.payload);
    joiner->held_bytes += size_of(&event);
    ARRAY_PUSH(joiner->held, (Held){event, bytes, kind});
}

static void on_row(void *context, const NettraceEvent *event, const NettraceRow *row)
{
    static const char no_ids[2 * GUID];
    Joiner *joiner = context;
    if (joiner->copies)
        return;
    JoinedLayout layout = joiner->layouts.items[event->layout];
    char ids[2 * GUID] = {0};
    if (row->activity_id)
        memcpy(ids, row->activity_id, GUID);
    if (row->related_activity_id)
        memcpy(ids + GUID, row->related_activity_id, GUID);
    if (row->is_sorted)
        joiner->events_until = MAX(joiner->events_until, row->ticks);
    if (layout.is_rundown)
        joiner->rundown_from = MIN(joiner->rundown_from, row->ticks);
    hold(joiner, ENTRY_KIND_COUNT,
         (WrittenEvent){layout.id,
                        thread_index(joiner, &joiner->thread_by_tid, row->thread),
                        thread_index(joiner, &joiner->capture_thread_by_tid, row->capture_thread),
                        row->sequence,
                        row->processor,
                        row->ticks,
                        {ids, memcmp(ids, no_ids, sizeof ids) ? sizeof ids : 0},
                        nettrace_reader_stack_bytes(&joiner->reader, event),
                        {(const char *)event->payload, event->payload_size}});
}

static void hold_entry(Joiner *joiner, Entry entry)
{
    uint64_t ticks = entry.time + joiner->offset;
    bool is_sample = entry.kind == ENTRY_CPU;
    if (is_sample && ticks < joiner->written_until) {
        joiner->late_samples += ticks >= joiner->reader.start_ticks;
        return;
    }
    if (entry.kind == ENTRY_CODE_PAGE) {
        if (joiner->pages)
            code_pages_add(joiner->pages, (int64_t)(ticks - joiner->reader.start_ticks),
                           entry.payload);
        return;
    }
    /* A thread that takes a new name gets a new index. */
    if (entry.kind == ENTRY_THREAD_NAME)
        map_put(&joiner->thread_by_tid, entry.tid,
                nettrace_writer_thread(&joiner->writer, pid_of(joiner), entry.tid, entry.payload));
    else if (entry.kind == ENTRY_STUB_SYMBOL)
        encode_counted(&joiner->stub_symbols, entry.payload);
    else
        hold(joiner, entry.kind,
             (WrittenEvent){.thread = thread_index(joiner, &joiner->thread_by_tid, entry.tid),
                            .ticks = MAX(ticks, joiner->written_until),
                            .stack = entry.stack,
                            .payload = entry.payload});
}

/* False when the journal has no more for now. */
static bool read_batch(Joiner *joiner, uint64_t until)
{
    Entry entry;
    for (size_t count = 0; joiner->samples_until < until;) {
        if (!journal_read(&joiner->journal, &entry))
            return false;
        count++;
        if (entry.kind != ENTRY_PROGRESS) {
            hold_entry(joiner, entry);
            continue;
        }
        joiner->samples_until = entry.time == UINT64_MAX ? UINT64_MAX : entry.time + joiner->offset;
        if (count >= BATCH)
            return true;
    }
    return false;
}

static void write_entry(Joiner *joiner, JournalKind kind, WrittenEvent event)
{
    if (kind == ENTRY_CPU && event.ticks >= joiner->rundown_from)
        return;
    if (!joiner->entry_layouts[kind]) {
        const char *provider = entry_events[kind].provider;
        const EventSchema *schema = schema_find(provider, 0, entry_events[kind].name);
        joiner->entry_layouts[kind] = nettrace_writer_layout(
            &joiner->writer, provider, entry_events[kind].id,
            &(DeclaredLayout){schema->name, schema_fields(schema, &joiner->arena), .level = 4});
    }
    event.layout = joiner->entry_layouts[kind];
    event.capture_thread = joiner->sampler_thread;
    event.sequence = ++joiner->sampler_sequence;
    nettrace_writer_event(&joiner->writer, &event);
}

static int by_time(const void *held, uint32_t a, uint32_t b)
{
    return COMPARE(((const Held *)held)[a].event.ticks, ((const Held *)held)[b].event.ticks);
}

static void write_until(Joiner *joiner, uint64_t until)
{
    if (until <= joiner->written_until && until != UINT64_MAX)
        return;
    Held *held = joiner->held.items;
    uint32_t *order = sort_new_ids(joiner->held.count, by_time, held);
    size_t written = 0;
    for (; written < joiner->held.count && held[order[written]].event.ticks <= until; written++) {
        Held *next = &held[order[written]];
        if (next->kind == ENTRY_KIND_COUNT)
            nettrace_writer_event(&joiner->writer, &next->event);
        else
            write_entry(joiner, next->kind, next->event);
        joiner->written_until = MAX(joiner->written_until, next->event.ticks);
        joiner->held_bytes -= size_of(&next->event);
        free(next->bytes);
        next->bytes = NULL;
    }
    free(order);
    size_t kept = 0;
    for (size_t i = 0; i < joiner->held.count; i++)
        if (held[i].bytes)
            held[kept++] = held[i];
    joiner->held.count = kept;
}

/* False when all that can be written for now has been. */
static bool advance(Joiner *joiner)
{
    for (bool has_more = true; has_more;) {
        has_more = read_batch(joiner, joiner->events_until);
        /* A sampler that has been stopped must not make us keep every event. */
        bool is_full = !has_more && joiner->held_bytes > MOST_HELD_BYTES;
        write_until(joiner, is_full ? joiner->events_until
                                    : MIN(joiner->events_until, joiner->samples_until));
        if (has_more && joiner->writer.out.len >= OUTPUT_BYTES)
            return true;
    }
    nettrace_writer_flush(&joiner->writer);
    return false;
}

/* Time in which we were stopped ourselves is no silence of the runtime. */
static void follow_silence(Joiner *joiner, bool has_bytes)
{
    uint64_t now = clock_ns();
    joiner->quiet_ns = has_bytes ? 0 : joiner->quiet_ns + MIN(now - joiner->asked_at, SECOND / 10);
    joiner->asked_at = now;
    if (joiner->is_live && joiner->quiet_ns >= QUIET)
        joiner->events_until = MAX(joiner->events_until, now + joiner->offset - QUIET);
}

Slice joiner_add(Joiner *joiner, Slice bytes)
{
    NettraceReader *reader = &joiner->reader;
    Text *unread = &joiner->unread;
    text_clear(&joiner->writer.out);
    if (joiner->copies)
        return bytes;
    text_add_slice(unread, bytes);
    Slice rest = slice_from(text_slice(unread), (size_t)(reader->offset - joiner->dropped));
    if (rest.len >= reader->wanted)
        nettrace_reader_feed(reader, rest);
    if (reader->trace->pointer_size)
        write_header(joiner);
    joiner->copies |= !joiner->has_header && reader->state == READER_STOPPED;
    if (!joiner->has_header) /* until then, all of the stream is kept */
        return joiner->copies ? text_slice(unread) : slice_of("");
    size_t consumed = (size_t)(reader->offset - joiner->dropped);
    memmove(unread->data, unread->data + consumed, unread->len - consumed);
    text_truncate(unread, unread->len - consumed);
    joiner->dropped = reader->offset;
    if (reader->state == READER_STOPPED)
        error_set(&joiner->problem, "from byte %llu on the runtime's stream cannot be read: %.500s",
                  (unsigned long long)reader->offset, reader->problem.message);
    follow_silence(joiner, bytes.len);
    advance(joiner);
    return text_slice(&joiner->writer.out);
}

bool joiner_has_all_events(const Joiner *joiner)
{
    return joiner->copies || joiner->reader.state >= READER_ENDED;
}

/* What a thread lost after its last event shows only in a sequence point. */
static void write_last_sequences(Joiner *joiner)
{
    const Map *by_tid = &joiner->reader.sequence_by_thread;
    Map by_index = {0};
    for (size_t i = 0; i < by_tid->capacity; i++)
        if (by_tid->slots[i].used && by_tid->slots[i].id != NO_ID)
            map_put(&by_index,
                    thread_index(joiner, &joiner->capture_thread_by_tid, by_tid->slots[i].key),
                    by_tid->slots[i].id);
    nettrace_writer_sequence_point(&joiner->writer, &by_index);
    map_free(&by_index);
}

Slice joiner_drain(Joiner *joiner)
{
    text_clear(&joiner->writer.out);
    joiner->events_until = UINT64_MAX;
    if (joiner->has_header && !joiner->has_ended && !advance(joiner)) {
        write_until(joiner, UINT64_MAX);
        nettrace_writer_flush(&joiner->writer);
    }
    return text_slice(&joiner->writer.out);
}

static void append(Joiner *joiner, JournalKind kind, uint64_t tid, Slice payload)
{
    write_entry(joiner, kind,
                (WrittenEvent){.thread = thread_index(joiner, &joiner->thread_by_tid, tid),
                               .ticks = joiner->written_until,
                               .payload = payload});
}

/* The place for what is known only once all events and samples are in. */
static void append_closing_records(Joiner *joiner)
{
    bool names_all_methods =
        joiner->reader.state == READER_ENDED && joiner->rundown_from != UINT64_MAX;
    Cursor stubs = cursor_at(text_slice(&joiner->stub_symbols), 0);
    while (names_all_methods && cursor_left(&stubs))
        append(joiner, ENTRY_SYMBOL, pid_of(joiner), cursor_slice(&stubs, cursor_varint(&stubs)));
    Text count = {0};
    encode_varint(&count, joiner->late_samples);
    if (joiner->late_samples)
        append(joiner, ENTRY_LOST, 0, text_slice(&count));
    text_free(&count);
}

Slice joiner_end(Joiner *joiner)
{
    text_clear(&joiner->writer.out);
    if (joiner->has_header && !joiner->has_ended) {
        append_closing_records(joiner);
        write_last_sequences(joiner);
        if (joiner->reader.state == READER_ENDED)
            nettrace_writer_end(&joiner->writer);
    }
    joiner->has_ended = true;
    return text_slice(&joiner->writer.out);
}

bool joiner_has_samples(const Joiner *joiner)
{
    return joiner->entry_layouts[ENTRY_CPU];
}

const char *joiner_problem(const Joiner *joiner)
{
    return *joiner->problem.message ? joiner->problem.message : NULL;
}

Joiner *joiner_new(int journal, const SamplerStart *start, bool is_live)
{
    Joiner *joiner = xcalloc(1, sizeof *joiner);
    *joiner = (Joiner){*start, is_live, .names = names_new(), .journal.fd = journal,
                       .rundown_from = UINT64_MAX};
    nettrace_reader_init(&joiner->reader, trace_new(joiner->names),
                         (NettraceSink){on_layout, .context = joiner});
    joiner->reader.on_row = on_row;
    return joiner;
}

void joiner_keep_code(Joiner *joiner, CodePages *pages)
{
    joiner->pages = pages;
}

void joiner_free(Joiner *joiner)
{
    if (!joiner)
        return;
    for (size_t i = 0; i < joiner->held.count; i++)
        free(joiner->held.items[i].bytes);
    Trace *trace = joiner->reader.trace;
    nettrace_reader_free(&joiner->reader);
    trace_free(trace);
    names_free(joiner->names);
    nettrace_writer_free(&joiner->writer);
    text_free(&joiner->unread);
    text_free(&joiner->stub_symbols);
    text_free(&joiner->journal.bytes);
    arena_free(&joiner->arena);
    ARRAY_FREE(joiner->layouts);
    ARRAY_FREE(joiner->held);
    map_free(&joiner->thread_by_tid);
    map_free(&joiner->capture_thread_by_tid);
    free(joiner);
}
