/* The files of Windows event tracing, as WPR, xperf, PerfView and Visual Studio write them. */
#include "loaders/etl/etl.h"

#include <unistd.h>

#include "loaders/clr/method_history.h"
#include "loaders/etl/event_reader.h"
#include "loaders/etl/focus.h"
#include "loaders/etl/images.h"
#include "loaders/etl/kernel_events.h"
#include "loaders/etl/provider_events.h"
#include "loaders/etl/sampling.h"
#include "loaders/etl/switches.h"
#include "loaders/io/spool.h"
#include "loaders/native/symbols.h"
#include "model/core/number.h"
#include "model/trace/trust.h"

enum { EVENTS_BETWEEN_REPORTS = 1 << 14, OPCODE_EVENT_INFO = 32 };

typedef struct {
    Trace *trace;
    EtlKnowledge known;
    Images images;
    Sampling sampling;
    Switches switches;
    ProviderEvents events;
    uint32_t benchmark; /* the process that ran BenchmarkDotNet's engine */
    uint64_t damaged_events;
} EtlBuilder;

static bool read_kernel_event(EtlBuilder *builder, const EtlEvent *event)
{
    Machine *machine = &builder->known.machine;
    Cursor payload = event->record.payload;
    uint32_t id = event->record.id;
    builder->switches.stray_readings += event->record.counters.len && id != EVENT_SWITCH;
    switch (id) {
    case EVENT_SAMPLE:
    case EVENT_COUNTER_SAMPLE:
        return sampling_read_sample(&builder->sampling, machine, event);
    case EVENT_SET_INTERVAL:
    case EVENT_SAMPLING_START:
    case EVENT_SAMPLING_END:
        return sampling_read_interval(&builder->sampling, builder->trace->names, event);
    case EVENT_SWITCH:
        return switches_read(&builder->switches, machine, event);
    case EVENT_SWITCH_BATCH:
        builder->switches.batches++;
        return true;
    case EVENT_COUNTER_NAMES:
        return switches_read_counter_names(&builder->switches, builder->trace->names, payload);
    case EVENT_COUNTER_CORRUPTION:
        builder->switches.corruptions++;
        return true;
    case EVENT_MARK:
        trace_add_text_mark(builder->trace, event->time, NO_ID, cursor_utf8(&payload));
        return true;
    default:
        if (id >> 8 == GROUP_STACK && builder->events.join.owners.count)
            stack_join_read(&builder->events.join, event);
        if (id >> 8 == GROUP_STACK)
            return stack_join_read(&builder->sampling.join, event);
        if (kernel_event_is_image(id))
            return images_read(&builder->images, machine, event);
        if (kernel_event_is_lifetime(id, GROUP_PROCESS))
            return machine_read_process(machine, event);
        if (id == EVENT_THREAD_NAME || kernel_event_is_lifetime(id, GROUP_THREAD))
            return machine_read_thread(machine, event);
        return true;
    }
}

/* Programs write all sorts of strings, so only those that start or stop an interval are kept. */
static void read_text_event(EtlBuilder *builder, const EtlEvent *event, uint32_t thread)
{
    Text *text = &builder->known.machine.scratch;
    Cursor payload = event->record.payload;
    text_clear(text);
    cursor_utf16(&payload, text);
    if (trace_add_text_mark(builder->trace, event->time, thread, text_slice(text)) == MARK_POINT)
        builder->trace->marks.count--;
}

/* False when the payload is too short. */
static bool read_event(EtlBuilder *builder, const EtlEvent *event)
{
    const EtlRecord *record = &event->record;
    Catalog *catalog = builder->known.catalog;
    Machine *machine = &builder->known.machine;
    uint32_t index = catalog_layout_of(catalog, record);
    Layout *layout = &catalog->layouts.items[index];
    layout->count++;
    if (layout->source == FROM_KERNEL) {
        bool whole = read_kernel_event(builder, event);
        uint32_t pid = NO_ID;
        uint32_t tid = NO_ID;
        if (record->id != EVENT_SAMPLE && record->id != EVENT_SWITCH)
            kernel_event_subject(record, &pid, &tid);
        if (pid != NO_ID)
            machine_thread(machine, pid, tid);
        return whole;
    }
    if (layout->source == FROM_IDENTITY)
        return images_read_identity(&builder->images, machine, event);
    uint32_t thread = machine_thread(machine, record->pid, record->tid);
    if (builder->benchmark == NO_ID && layout_is_of_benchmark(layout) &&
        (record->opcode == OPCODE_START || record->opcode == OPCODE_STOP))
        builder->benchmark = builder->trace->threads.items[thread].process;
    if (layout->source == FROM_EVENT_INFO && record->opcode == OPCODE_EVENT_INFO)
        descriptions_read_event_info(&catalog->descriptions, record->payload);
    else if (record->is_text)
        read_text_event(builder, event, thread);
    else if (record->id == MANIFEST_EVENT && record->guid)
        manifest_read_chunk(&catalog->descriptions, record);
    else if (layout->is_of_runtime || (layout->source == FROM_APPLICATION && record->activity))
        provider_events_read(&builder->events, event, index, thread);
    return true;
}

static bool read_events(EtlBuilder *builder, const Loading *loading, Error *error)
{
    const EtlLog *log = &builder->known.log;
    const Progress *progress = loading->progress;
    Merge merge = merge_begin(log);
    bool ok = true;
    uint64_t count = 0;
    for (const EtlEvent *event = NULL; ok && (event = merge_next(&merge)); count++) {
        builder->damaged_events += !read_event(builder, event);
        builder->trace->duration = MAX(builder->trace->duration, event->time);
        if (progress && count % EVENTS_BETWEEN_REPORTS == 0 &&
            !progress->report(progress->context, loading->origin->path, merge.bytes_read,
                              log->bytes))
            ok = error_set(error, "loading was cancelled");
    }
    if (merge.over_limit)
        ok = error_set(error,
                       "more than %s of buffers cover one moment, which is the limit; record with "
                       "smaller buffers",
                       show_bytes((double)MOST_OPEN_BYTES).text);
    /* How many events a damaged buffer held is not known, so each counts as one. */
    builder->damaged_events += merge.damaged_buffers;
    merge_free(&merge);
    return ok;
}

static void describe_recording(const EtlBuilder *builder, Input *input)
{
    const EtlLog *log = &builder->known.log;
    Trace *trace = builder->trace;
    Text text = {0};
    fields_add_file_time((uint64_t)log->header.started, &text);
    trace->started_utc = names_intern(trace->names, text_slice(&text));
    text_clear(&text);
    text_printf(&text, "Windows build %u", log->header.os_build);
    trace->os = names_intern(trace->names, text_slice(&text));
    text_free(&text);
    input->format_detail =
        log->descriptors.count > 1
            ? arena_printf(&input->arena, "ETL, joined from %zu files", log->descriptors.count)
        : log->compressed_buffers ? "ETL, compressed"
                                  : "ETL";
    input->bytes = log->compressed_buffers ? log->unpacked_bytes : log->bytes;

    Quality *quality = &input->quality;
    quality->lost_events = log->lost_events + log->lost_buffers;
    quality->damaged_events = builder->damaged_events + builder->events.consumer.damaged_events;
    if (log->is_cut && !quality->truncated)
        quality->cut_reason = arena_strdup(&input->arena, log->cut_reason.message);
    if (log->is_cut) {
        quality->truncated = true;
        quality->whole_bytes = log->whole_bytes;
    }
    trust_note_lost_buffers(input, "etl.lost-buffers", log->lost_buffers);
}

static void publish(EtlBuilder *builder, const Loading *loading)
{
    Input *input = loading->input;
    Trace *trace = builder->trace;
    EtlKnowledge *known = &builder->known;
    catalog_publish(known->catalog);
    provider_events_read_early(&builder->events);
    describe_recording(builder, input);
    known->space.kernel_process = machine_process(&known->machine, 0);
    known->space.kernel_from = builder->sampling.join.kernel_from;
    uint32_t *thread_by_life = machine_finish(&known->machine);
    method_history_build(builder->events.consumer.methods, trace, &known->space);
    symbols_attach(trace, loading);
    images_publish(&builder->images, trace, builder->sampling.join.saw_stacks, &known->space);
    switches_publish(&builder->switches, thread_by_life, input);
    sampling_audit_stacks(&builder->sampling, input);
    known->trusts_stacks = builder->sampling.trusts_stacks;
    provider_events_finish(&builder->events, loading, &known->space, known->trusts_stacks);
    sampling_publish(&builder->sampling, &known->log, thread_by_life, &known->space, input);
    trace->focus = focus_choose(trace, known->log.header.recorder_pid, builder->benchmark);
    free(thread_by_life);
}

static bool finish(void *parts, const Loading *loading, Error *error)
{
    Trace *trace = loading->input->trace = trace_new(loading->names);
    trace->ranked->kind = MEASURE_CPU;
    EtlLog *log = parts;
    trace->pointer_size = log->header.pointer_size;
    trace->stacks.addresses = names_new();
    trace->stacks.address_size = sizeof(uint64_t);
    trace->cpu_count = log->header.cpus;
    trace->has_times = trace->of_whole_machine = true;
    EtlBuilder builder = {.trace = trace,
                          .known = {*log, catalog_new(trace), .machine.trace = trace},
                          .sampling.join = stack_join_begin(trace->pointer_size),
                          .events.join = stack_join_begin(trace->pointer_size),
                          .benchmark = NO_ID};
    free(log);
    builder.events.catalog = builder.known.catalog;
    consumer_add_all(&builder.events.consumer);
    bool ok = read_events(&builder, loading, error);
    if (ok)
        publish(&builder, loading);
    else
        provider_events_finish(&builder.events, loading, &builder.known.space, false);
    trace->event_reader = etl_event_reader(trace, &builder.known);
    images_free(&builder.images);
    sampling_free(&builder.sampling);
    switches_free(&builder.switches);
    provider_events_free(&builder.events);
    return ok;
}

static void discard(void *parts)
{
    log_close(parts);
    free(parts);
}

/* The merge jumps about in the file, so a pipe or an archive's member is copied first. */
static void *open_part(const Loading *loading, Error *error)
{
    const Origin *origin = loading->origin;
    int fd = origin->packed || !origin->repeatable ? spool_source(loading->source, error)
                                                   : origin_open(origin, error);
    if (fd < 0)
        return NULL;
    EtlLog *log = xmalloc(1, sizeof *log);
    if (log_open(log, fd, error))
        return log;
    discard(log);
    return NULL;
}

static bool join(void *parts, void *part)
{
    if (!log_belongs_with(parts, part))
        return false;
    log_absorb(parts, part);
    free(part);
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    void *part = open_part(loading, error);
    source_abandon(loading->source);
    return part && finish(part, loading, error);
}

const PartReader etl_parts = {open_part, join, finish, discard};
const Format etl_format = {"etl", log_recognise, load};
