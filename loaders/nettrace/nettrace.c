#include "loaders/nettrace/nettrace.h"

#include "loaders/clr/benchmark_events.h"
#include "loaders/clr/frame_names.h"
#include "loaders/clr/jit_calls.h"
#include "loaders/clr/method_history.h"
#include "loaders/clr/native_aot.h"
#include "loaders/nettrace/event_reader.h"
#include "loaders/nettrace/reader.h"
#include "loaders/nettrace/runtime_state.h"
#include "loaders/nettrace/universal.h"
#include "loaders/pgo/events.h"

enum { RUNTIME_FRAME_LIMIT = 100 };

typedef enum {
    ROLE_COUNTED,
    ROLE_THREAD_SAMPLE,
    ROLE_CPU_SAMPLE,
    ROLE_RUNTIME,
    ROLE_PROFILE,
    ROLE_UNIVERSAL,
    ROLE_PROCESS_INFO,
    ROLE_STATE,       /* counters and heap dumps, where no other role wants the event */
    ROLE_APPLICATION, /* may start or stop an interval */
} Role;

/* What to do with the events of one layout. */
typedef struct {
    uint64_t count;
    Role role;
    RuntimeProvider provider;
    UniversalKind universal;
    StateKind state;
    uint8_t opcode;
    NameId interval;
    bool of_benchmark;
} Handling;

typedef struct {
    Trace *trace;
    NettraceReader reader;
    ARRAY(Handling) handlings;
    RuntimeEvents runtime;
    ProfileEvents profile;
    UniversalEvents universal;
    StateEvents state;
    Measure *thread_time, *cpu;
    int64_t last_time;
    uint64_t damaged_events;
} NettraceBuilder;

static void find_interval(Trace *trace, const EventLayout *layout, Handling *handling)
{
    Slice name = names_slice(trace->names, layout->name);
    handling->opcode = layout->opcode              ? layout->opcode
                       : slice_ends(name, "Start") ? OPCODE_START
                       : slice_ends(name, "Stop")  ? OPCODE_STOP
                                                   : 0;
    handling->interval = trace_interval_of_event(trace, layout->provider, layout->name);
}

static void on_layout(void *context, const EventLayout *layout)
{
    NettraceBuilder *builder = context;
    Names *names = builder->trace->names;
    Slice provider = names_slice(names, layout->provider);
    Slice name = names_slice(names, layout->name);
    Handling handling = {.provider = runtime_provider_named(provider.data)};
    if (pgo_events_wanted(handling.provider, layout->event_id)) {
        handling.role = ROLE_PROFILE;
    } else if (handling.provider != PROVIDER_OTHER) {
        handling.role = runtime_events_wanted(handling.provider, layout->event_id) ? ROLE_RUNTIME
                                                                                   : ROLE_COUNTED;
    } else if (slice_is(provider, "Microsoft-DotNETCore-SampleProfiler")) {
        handling.role = layout->event_id == 0 ? ROLE_THREAD_SAMPLE : ROLE_COUNTED;
    } else if (slice_is(provider, "Microsoft-DotNETCore-EventPipe")) {
        handling.role = layout->event_id == 1 ? ROLE_PROCESS_INFO : ROLE_COUNTED;
    } else if (slice_is(provider, "Universal.Events")) {
        handling.role = slice_is(name, "cpu") ? ROLE_CPU_SAMPLE : ROLE_COUNTED;
    } else if (slice_is(provider, "Universal.System")) {
        handling.universal = universal_kind_named(name.data);
        handling.role = handling.universal ? ROLE_UNIVERSAL : ROLE_COUNTED;
    } else {
        handling.role = ROLE_APPLICATION;
        handling.of_benchmark = slice_is(provider, "BenchmarkDotNet.EngineEventSource");
        find_interval(builder->trace, layout, &handling);
    }
    handling.state = state_kind_of(names, layout);
    if (handling.state && handling.role == ROLE_COUNTED)
        handling.role = ROLE_STATE;
    ARRAY_PUSH(builder->handlings, handling);
}

static Slice next_word(Slice *command)
{
    bool quoted = slice_starts(*command, "\"");
    Slice rest = slice_from(*command, quoted);
    Slice word = slice_take_until(&rest, quoted ? "\"" : " ");
    *command = slice_trim(rest);
    return word;
}

static void read_process_info(Trace *trace, uint32_t process_index, Cursor payload)
{
    Process *process = &trace->processes.items[process_index];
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

/* False when the payload is too short. */
static bool read_payload(NettraceBuilder *builder, const Handling *handling,
                         const NettraceEvent *event)
{
    if (handling->state &&
        !state_events_add(&builder->state, handling->state, &builder->reader, event))
        return false;
    if (handling->role == ROLE_STATE)
        return true;
    Trace *trace = builder->trace;
    Cursor payload = cursor_on(event->payload, event->payload_size);
    uint32_t process = trace->threads.items[event->thread].process;
    if (handling->role == ROLE_RUNTIME || handling->role == ROLE_PROFILE) {
        uint32_t id = builder->reader.layouts.items[event->layout].event_id;
        RuntimeEventHeader header = {handling->provider, id, process, .time = event->time};
        if (runtime_events_wants_stack(handling->provider, id))
            header.stack = nettrace_reader_stack(&builder->reader, event);
        if (handling->role == ROLE_RUNTIME) {
            native_aot_recognise(trace, &header, payload);
            return runtime_events_add(&builder->runtime, &header, payload);
        }
        pgo_events_add(&builder->profile, &header, payload);
        return true;
    }
    if (handling->role == ROLE_UNIVERSAL)
        return universal_add(&builder->universal, trace, handling->universal, process, event->time,
                             payload);
    if (handling->role == ROLE_PROCESS_INFO) {
        read_process_info(trace, process, payload);
        return true;
    }
    uint8_t opcode = event->opcode ? event->opcode : handling->opcode;
    if (opcode != OPCODE_START && opcode != OPCODE_STOP)
        return true;
    Mark mark = {event->time, handling->interval, event->thread, event->activity,
                 .kind = opcode == OPCODE_START ? MARK_START : MARK_STOP};
    if (handling->of_benchmark)
        benchmark_event_read(trace, builder->reader.layouts.items[event->layout].event_id, payload,
                             &mark);
    ARRAY_PUSH(trace->marks, mark);
    return true;
}

static void on_event(void *context, const NettraceEvent *event)
{
    enum { TYPE_EXTERNAL = 1, TYPE_MANAGED = 2 };
    NettraceBuilder *builder = context;
    Handling *handling = &builder->handlings.items[event->layout];
    handling->count++;
    builder->last_time = MAX(builder->last_time, event->time);
    if (handling->role == ROLE_COUNTED)
        return;
    if (handling->role == ROLE_THREAD_SAMPLE) {
        uint8_t type = event->payload_size ? event->payload[0] : 0;
        SampleState state = type == TYPE_MANAGED    ? SAMPLE_RUNNING
                            : type == TYPE_EXTERNAL ? SAMPLE_EXTERNAL
                                                    : SAMPLE_ERROR;
        samples_add(&builder->thread_time->samples,
                    (Sample){event->time, event->thread,
                             nettrace_reader_stack(&builder->reader, event), state});
    } else if (handling->role == ROLE_CPU_SAMPLE) {
        Cursor payload = cursor_on(event->payload, event->payload_size);
        uint64_t weight = cursor_varint(&payload);
        samples_add_weighted(&builder->cpu->samples,
                             (Sample){event->time, event->thread,
                                      nettrace_reader_stack(&builder->reader, event),
                                      SAMPLE_RUNNING},
                             (double)MAX(weight, 1U));
    } else {
        builder->damaged_events += !read_payload(builder, handling, event);
    }
}

/* One event can have several layouts. Returns the kind of each. */
static IdList count_event_kinds(NettraceBuilder *builder)
{
    Trace *trace = builder->trace;
    Names *identities = names_new();
    IdList kind_by_layout = {0};
    for (size_t i = 0; i < builder->handlings.count; i++) {
        const EventLayout *layout = &builder->reader.layouts.items[i];
        const uint32_t identity[] = {layout->provider, layout->event_id, layout->name};
        uint32_t kind =
            names_intern(identities, (Slice){(const char *)identity, sizeof identity}) - 1;
        if (kind == trace->event_kinds.count)
            ARRAY_PUSH(trace->event_kinds,
                       (EventKind){layout->provider, layout->name, layout->event_id, 0});
        trace->event_kinds.items[kind].count += builder->handlings.items[i].count;
        trace->event_count += builder->handlings.items[i].count;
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
    const NettraceReader *reader = &builder->reader;
    Quality quality = {.lost_events = reader->lost_events,
                       .lost_at_start = reader->lost_at_start,
                       .damaged_events = builder->damaged_events + reader->undeclared_events};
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
    input->format_detail = builder->reader.version == 6 ? "NetTrace 6" : "NetTrace 4";
    input->quality = quality_of(builder, input, source_peek(loading->source, 1).len > 0);
    trace->duration = builder->last_time;
    trace->has_times = trace->has_stacks = true;
    measure_settle_periods(builder->cpu, UNIT_UNKNOWN);
    trace->ranked = builder->cpu->samples.count ? builder->cpu : builder->thread_time;
    trace->of_collect_linux = builder->universal.mappings.count || builder->universal.symbols.count;
    trace->of_whole_machine = has_several_processes(trace);
    pgo_events_publish(&builder->profile, &builder->runtime, loading);

    AddressSpace space = {0};
    method_history_build(&builder->runtime, &space);
    universal_publish(&builder->universal, trace, &space);
    if (!trace->evidence.rundown_complete && has_every_entry_point(trace, &input->quality))
        method_history_extend_entry_points(trace, &space);
    jit_calls_find_callers(&builder->runtime, &space, &builder->reader.stacks);
    for (size_t i = 0; i < trace->measures.count; i++) {
        Measure *measure = trace->measures.items[i];
        builder->reader.stacks.frame_limit = measure == builder->cpu ? 0 : RUNTIME_FRAME_LIMIT;
        address_space_resolve_samples(&space, &builder->reader.stacks, trace, &measure->samples);
    }

    /* A block that was read in part holds events that were counted. */
    uint64_t listed_bytes =
        builder->reader.state == READER_IN_BODY ? builder->reader.offset : UINT64_MAX;
    trace->event_reader = nettrace_event_reader(trace, loading->origin, listed_bytes, space,
                                                count_event_kinds(builder));
}

static bool load(const Loading *loading, Error *error)
{
    Trace *trace = loading->input->trace = trace_new(loading->names);
    trace->ranked->kind = MEASURE_THREAD_TIME;
    NettraceBuilder builder = {.trace = trace,
                               .thread_time = trace->ranked,
                               .cpu = trace_measure(trace, MEASURE_CPU, NULL),
                               .runtime.trace = trace,
                               .state = state_events_for(trace)};
    NettraceReader *reader = &builder.reader;
    nettrace_reader_init(reader, trace, (NettraceSink){on_layout, on_event, &builder});
    nettrace_reader_pull(reader, loading->source, UINT64_MAX);
    state_events_finish(&builder.state, reader);

    bool has_header = trace->pointer_size != 0;
    if (has_header)
        finish(&builder, loading);
    else
        error_set(error, "byte %llu: %.800s; %s", (unsigned long long)reader->offset,
                  reader->state == READER_STOPPED ? reader->problem.message
                                                  : "the file ends inside its header",
                  reader->version > 6 ? "use a newer clrlens" : "copy or record it again");

    nettrace_reader_free(reader);
    runtime_events_free(&builder.runtime);
    pgo_events_free(&builder.profile);
    universal_free(&builder.universal);
    ARRAY_FREE(builder.handlings);
    return has_header;
}

static bool recognise(Slice head)
{
    return slice_starts(head, "Nettrace");
}

const Format nettrace_format = {"nettrace", recognise, load};
