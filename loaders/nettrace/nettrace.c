#include "loaders/nettrace/nettrace.h"

#include "loaders/clr/frame_names.h"
#include "loaders/clr/method_history.h"
#include "loaders/clr/schemas.h"
#include "loaders/native/symbols.h"
#include "loaders/nettrace/event_reader.h"
#include "loaders/nettrace/parallel.h"
#include "loaders/nettrace/provider_events.h"
#include "loaders/nettrace/sampler_events.h"
#include "loaders/nettrace/universal.h"

enum { RUNTIME_FRAME_LIMIT = 100 };

typedef struct {
    Trace *trace;
    NettraceEvents events;
    UniversalEvents universal;
    SamplerEvents sampler;
    Measure *thread_time, *cpu;
} NettraceBuilder;

static Slice next_word(Slice *command)
{
    bool quoted = slice_starts(*command, "\"");
    Slice rest = slice_from(*command, quoted);
    Slice word = slice_take_until(&rest, quoted ? "\"" : " ");
    *command = slice_trim(rest);
    return word;
}

static void read_process_info(void *builder, const RuntimeEvent *event, Cursor *whole)
{
    Trace *trace = event->trace;
    Process *process = &trace->processes.items[event->process];
    Cursor payload = *whole; /* older runtimes give only the command line */
    process->command_line = cursor_utf16_name(&payload, trace->names);
    trace->os = cursor_utf16_name(&payload, trace->names);
    trace->architecture = cursor_utf16_name(&payload, trace->names);

    Slice command = names_slice(trace->names, process->command_line);
    Slice program = frame_module_of_path(next_word(&command));
    for (bool host = slice_is(program, "dotnet") || slice_is(program, "corerun");
         host && command.len;) {
        Slice argument = next_word(&command);
        host = !slice_ends(argument, ".dll");
        program = host ? program : frame_module_of_path(argument);
    }
    if (!process->name)
        process->name = names_intern(trace->names, program);
}

static void read_thread_sample(void *state, const RuntimeEvent *event, Cursor *payload)
{
    enum { TYPE_EXTERNAL = 1, TYPE_MANAGED = 2 };
    NettraceBuilder *builder = state;
    uint8_t type = payload->size ? payload->data[0] : 0;
    samples_add(&builder->thread_time->samples, (Sample){event->time, event->thread, event->stack,
                                                         type == TYPE_MANAGED    ? SAMPLE_RUNNING
                                                         : type == TYPE_EXTERNAL ? SAMPLE_EXTERNAL
                                                                                 : SAMPLE_ERROR});
}

static void read_cpu_sample(void *state, const RuntimeEvent *event, Cursor *payload)
{
    NettraceBuilder *builder = state;
    uint64_t weight = payload->size ? cursor_varint(payload) : 0;
    samples_add_weighted(&builder->cpu->samples,
                         (Sample){event->time, event->thread, event->stack, SAMPLE_RUNNING},
                         (double)MAX(weight, 1U));
}

static const DecoderRow rows[] = {
    {"Microsoft-DotNETCore-SampleProfiler", 0, .read = read_thread_sample, .wants_stack = true},
    {"Universal.Events", .name = "cpu", .read = read_cpu_sample, .wants_stack = true},
    {"Microsoft-DotNETCore-EventPipe", 1, .read = read_process_info},
};

static const EventDecoder eventpipe_decoder = {DECODER_ROWS(rows)};

/* NAME:KEYWORDS:LEVEL, with commas between them. */
static void read_asked_providers(Trace *trace, NameId list)
{
    for (Slice rest = names_slice(trace->names, list); rest.len;) {
        Slice item = slice_take_until(&rest, ",");
        AskedProvider asked = {.name = names_intern(trace->names, slice_take_until(&item, ":"))};
        Slice keywords = slice_take_until(&item, ":");
        if (!keywords.len || !item.len)
            continue;
        asked.keywords = strtoull(keywords.data, NULL, 16);
        asked.level = (uint32_t)strtoul(item.data, NULL, 10);
        ARRAY_PUSH(trace->asked_providers, asked);
    }
}

/* One event can have several layouts. Returns the kind of each. */
static IdList count_event_kinds(NettraceBuilder *builder)
{
    Trace *trace = builder->trace;
    Names *identities = names_new();
    IdList kind_by_layout = {0};
    for (size_t i = 0; i < builder->events.uses.count; i++) {
        const EventLayout *layout = &builder->events.reader.layouts.items[i];
        if (!trace->asked_providers.count &&
            slice_is(names_slice(trace->names, layout->provider), ASKED_PROVIDERS))
            read_asked_providers(trace, layout->name);
        const uint32_t identity[] = {layout->provider, layout->event_id, layout->name};
        uint32_t kind =
            names_intern(identities, (Slice){(const char *)identity, sizeof identity}) - 1;
        if (kind == trace->event_kinds.count)
            ARRAY_PUSH(trace->event_kinds,
                       (EventKind){layout->provider, layout->name, layout->event_id, 0});
        trace->event_kinds.items[kind].count += builder->events.uses.items[i].count;
        ARRAY_PUSH(kind_by_layout, kind);
    }
    names_free(identities);
    return kind_by_layout;
}

/* Unless it is given a process, collect-linux records them all. */
static bool has_several_processes(const Trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        count += trace->processes.items[i].pid != 0;
    return count > 1;
}

static Quality quality_of(const NettraceBuilder *builder, Input *input, bool ends_inside_block)
{
    const NettraceReader *reader = &builder->events.reader;
    Quality quality = {.lost_events = reader->lost_events,
                       .lost_at_start = reader->lost_at_start,
                       .damaged_events =
                           builder->events.consumer.damaged_events + reader->undeclared_events};
    if (reader->state != READER_ENDED) {
        quality.truncated = true;
        quality.whole_bytes = reader->offset;
        quality.cut_reason = reader->state == READER_STOPPED
                                 ? arena_strdup(&input->arena, reader->problem.message)
                             : ends_inside_block ? "the file ends inside the next block"
                                                 : "the end tag is missing";
    }
    return quality;
}

static bool has_every_entry_point(const Trace *trace, const Quality *quality)
{
    /* On wasm, whose pointers have 4 bytes, an entry point is not a code address. */
    return trace->evidence.from_startup && !quality->lost_events && !quality->lost_at_start &&
           !quality->damaged_events && trace->pointer_size == 8;
}

static void finish(NettraceBuilder *builder, const Loading *loading)
{
    Input *input = loading->input;
    Trace *trace = builder->trace;
    input->format_detail = builder->events.reader.version == 6 ? "NetTrace 6" : "NetTrace 4";
    input->quality = quality_of(builder, input, source_peek(loading->source, 1).len > 0);
    trace->has_times = trace->has_stacks = true;
    if (trace->own_sampler) /* its weights are intervals */
        builder->cpu->skipped_intervals =
            measure_total(builder->cpu) - (double)builder->cpu->samples.count;
    if (builder->cpu->skipped_intervals <= 0)
        measure_settle_periods(builder->cpu, UNIT_UNKNOWN);
    trace->ranked =
        builder->cpu->samples.count || trace->own_sampler ? builder->cpu : builder->thread_time;
    trace->of_collect_linux = !trace->own_sampler && (builder->universal.mappings.count ||
                                                      builder->universal.symbols.count);
    trace->of_whole_machine = has_several_processes(trace);

    AddressSpace space = {0};
    symbols_attach(trace, loading);
    method_history_build(builder->events.consumer.methods, trace, &space);
    RawStacks *raw = &builder->events.reader.stacks;
    sampler_events_publish(&builder->sampler, trace, &space, raw);
    universal_publish(&builder->universal, trace, &space);
    if (has_every_entry_point(trace, &input->quality))
        method_history_extend_entry_points(trace, &space);
    raw->frame_limit = RUNTIME_FRAME_LIMIT;
    consumer_finish(&builder->events.consumer, loading, &space, raw);
    trace->stacks.addresses = raw->bytes;
    trace->stacks.address_size = raw->pointer_size;
    raw->bytes = NULL;

    /* A block that was read in part holds events that were counted. */
    uint64_t listed_bytes =
        builder->events.reader.state == READER_IN_BODY ? builder->events.reader.offset : UINT64_MAX;
    trace->event_reader = nettrace_event_reader(trace, loading->origin, listed_bytes, space,
                                                count_event_kinds(builder));
}

static bool load(const Loading *loading, Error *error)
{
    Trace *trace = loading->input->trace = trace_new(loading->names);
    trace->ranked->kind = MEASURE_THREAD_TIME;
    NettraceBuilder builder = {.trace = trace,
                               .thread_time = trace->ranked,
                               .cpu = trace_measure(trace, MEASURE_CPU, NULL)};
    NettraceReader *reader = &builder.events.reader;
    consumer_add_all(&builder.events.consumer);
    consumer_add(&builder.events.consumer, &eventpipe_decoder, &builder);
    consumer_add(&builder.events.consumer, &universal_decoder, &builder.universal);
    consumer_add(&builder.events.consumer, &sampler_decoder, &builder.sampler);
    builder.events.needs = loading->needs;
    nettrace_events_init(&builder.events, trace);
    if (loading->origin->repeatable)
        nettrace_pull_in_parallel(reader, loading->source, UINT64_MAX);
    else
        nettrace_reader_pull(reader, loading->source, UINT64_MAX);

    bool has_header = trace->pointer_size != 0;
    if (has_header)
        finish(&builder, loading);
    else
        error_set(error, "byte %llu: %.800s; %s", (unsigned long long)reader->offset,
                  reader->state == READER_STOPPED ? reader->problem.message
                                                  : "the file ends inside its header",
                  reader->version > 6 ? "use a newer clrlens" : "copy or record it again");

    nettrace_events_free(&builder.events);
    universal_free(&builder.universal);
    sampler_events_free(&builder.sampler);
    return has_header;
}

static bool recognise(Slice head)
{
    return slice_starts(head, "Nettrace");
}

const Format nettrace_format = {"nettrace", recognise, load};
