/* The runtime's profile events, and the events that name their types and methods. */
#include "loaders/pgo/content.h"
#include "loaders/pgo/symbols.h"
#include "model/pgo/names.h"

enum { EVENT_BULK_TYPE = 15, EVENT_METHOD_DETAILS = 72, EVENT_PROFILE = 298 };
#define LAST_CHUNK 0x80000000U

typedef struct {
    uint32_t id, process, size;
    size_t start;
} KeptEvent;

/* Most traces hold no profile, so payloads are only kept, and read at the end if one came. */
typedef struct {
    Text payloads;
    ARRAY(KeptEvent) events;
    bool has_profile;
} ProfileEvents;

typedef struct {
    uint32_t flags;
    uint64_t method, module;
    Slice data;
    uint32_t token;
} Chunk;

typedef struct {
    Profile *profile;
    Handles handles;
    Text type, member, signature, plain;
    Text data; /* the chunks so far of one method */
    uint64_t method;
    uint32_t next_chunk;
    size_t dropped;
    Map module_by_id;
} ProfileChunks;

static void keep(void *state, const RuntimeEvent *event, Cursor *payload)
{
    ProfileEvents *events = state;
    ARRAY_PUSH(events->events, (KeptEvent){event->type->id, event->process, (uint32_t)payload->size,
                                           events->payloads.len});
    text_append(&events->payloads, (const char *)payload->data, payload->size);
    events->has_profile |= event->type->id == EVENT_PROFILE;
}

/* Two's complement, so that sums wrap as the runtime's do. */
static uint64_t read_signed(Cursor *data)
{
    enum { TWO_BYTES = 0x80, FOUR_BYTES = 0xC0, EIGHT_BYTES = 0xC1 };
    uint64_t first = cursor_u8(data);
    if (first < TWO_BYTES)
        return (first >> 1) - (first & 1 ? 64 : 0);
    if (first < FOUR_BYTES) {
        uint64_t bits = (first & 0x3F) << 8 | cursor_u8(data);
        return (bits >> 1) - (bits & 1 ? 8192 : 0);
    }
    data->failed |= first > EIGHT_BYTES;
    uint64_t value = 0;
    for (int left = first == FOUR_BYTES ? 4 : 8; left; left--)
        value = value << 8 | cursor_u8(data);
    return first == FOUR_BYTES ? (uint64_t)(int32_t)value : value;
}

static bool read_records(ProfileChunks *reading, Cursor data)
{
    enum { OFFSET, KIND, COUNT, OTHER, FIELD_COUNT };
    uint32_t fields[FIELD_COUNT] = {0};
    uint64_t number = 0;
    uint64_t type = 0;
    uint64_t method = 0;
    for (;;) {
        uint64_t mask = read_signed(&data);
        for (unsigned i = 0; i < FIELD_COUNT; i++)
            fields[i] += mask >> i & 1 ? (uint32_t)read_signed(&data) : 0;
        if (data.failed || !fields[KIND])
            return !data.failed;
        profile_add_record(reading->profile, fields[KIND], (int32_t)fields[OFFSET],
                           (int32_t)fields[OTHER]);
        RecordContent content = record_content(fields[KIND]);
        for (uint32_t i = 0; content != HOLDS_NOTHING && i < fields[COUNT] && !data.failed; i++) {
            uint64_t delta = read_signed(&data);
            Handles *handles = &reading->handles;
            if (content == HOLDS_TYPES) {
                type += delta;
                profile_add_handle(reading->profile, handles_type_slot(handles, type),
                                   map_get(&handles->type_by_id, type));
            } else if (content == HOLDS_METHODS) {
                method += delta;
                profile_add_handle(reading->profile, handles_method_slot(handles, method),
                                   map_get(&handles->method_by_id, method));
            } else {
                profile_add_value(reading->profile, (int64_t)(number += delta));
            }
        }
    }
}

static bool read_chunk(ProfileChunks *reading, Cursor payload, Chunk *chunk)
{
    cursor_u16(&payload); /* instance */
    chunk->flags = cursor_u32(&payload);
    uint32_t size = cursor_u32(&payload);
    chunk->method = cursor_u64(&payload);
    chunk->module = cursor_u64(&payload);
    chunk->token = cursor_u32(&payload);
    Text *strings[] = {&reading->type, &reading->member, &reading->signature};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        text_clear(strings[i]);
        cursor_utf16(&payload, strings[i]);
    }
    chunk->data = cursor_slice(&payload, size);
    return !payload.failed;
}

static void name_method(ProfileChunks *reading, const Chunk *chunk)
{
    MethodHandle *method = handles_name_method(
        &reading->handles, chunk->method, text_slice(&reading->type), text_slice(&reading->member));
    method->signature = names_intern(reading->profile->names, text_slice(&reading->signature));
    method->module = chunk->module;
    method->token = chunk->token;
}

static void add_method(ProfileChunks *reading, const Chunk *chunk)
{
    Names *names = reading->profile->names;
    text_clear(&reading->plain);
    profile_plain_signature(&reading->plain, text_slice(&reading->signature));
    ProfileMethod method = {.assembly = handles_module(&reading->handles, chunk->module)};
    method.handle = map_get(&reading->handles.method_by_id, chunk->method);
    method.token = chunk->token;
    method.module_number = map_get(&reading->module_by_id, chunk->module) + 1;
    method.type = names_intern(names, text_slice(&reading->type));
    method.member = names_intern(names, text_slice(&reading->member));
    method.signature = names_intern(names, text_slice(&reading->plain));
    method.arguments = handles_method_arguments(&reading->handles, chunk->method);
    profile_add_method(reading->profile, method);
    if (!read_records(reading, cursor_on(text_str(&reading->data), reading->data.len))) {
        profile_drop_last_method(reading->profile);
        reading->dropped++;
    }
}

/* One thread writes the profile, so the chunks of a method follow each other. */
static void add_chunk(ProfileChunks *reading, const Chunk *chunk)
{
    uint32_t index = chunk->flags & ~LAST_CHUNK;
    if (index == 0 || chunk->method != reading->method) {
        reading->dropped += reading->next_chunk != 0;
        reading->method = chunk->method;
        reading->next_chunk = 0;
        text_clear(&reading->data);
    }
    reading->next_chunk = index == reading->next_chunk ? index + 1 : NO_ID;
    text_add_slice(&reading->data, chunk->data);
    if (chunk->flags & LAST_CHUNK && reading->next_chunk != NO_ID) {
        add_method(reading, chunk);
        reading->next_chunk = 0;
    }
}

static void index_modules(ProfileChunks *reading, const MethodEvents *runtime, uint32_t process)
{
    const Trace *trace = reading->profile->trace;
    Map by_build = {0};
    for (uint32_t i = 0; i < trace->modules.count; i++)
        map_put(&by_build, trace->modules.items[i].build, i);
    for (size_t i = 0; i < runtime->modules.count; i++) {
        const ModuleRecord *record = &runtime->modules.items[i];
        if (record->process == process && record->build)
            map_put(&reading->module_by_id, record->module_id, map_get(&by_build, record->build));
    }
    map_free(&by_build);
}

static void read_process(ProfileChunks *reading, const ProfileEvents *events,
                         const MethodEvents *runtime, uint32_t process)
{
    enum { IDS, NAMES, RECORDS, PASS_COUNT };
    Handles *handles = &reading->handles;
    for (int pass = IDS; pass < PASS_COUNT; pass++) {
        if (pass == NAMES)
            handles_learn_names(handles, runtime, process);
        for (size_t i = 0; i < events->events.count; i++) {
            const KeptEvent *event = &events->events.items[i];
            Cursor payload = cursor_on(text_str(&events->payloads) + event->start, event->size);
            Chunk chunk;
            if (event->process != process || (event->id == EVENT_PROFILE) == (pass == IDS))
                continue;
            if (event->id == EVENT_BULK_TYPE)
                handles_add_types(handles, payload);
            else if (event->id == EVENT_METHOD_DETAILS)
                handles_add_method(handles, payload);
            else if (!read_chunk(reading, payload, &chunk))
                reading->dropped += pass == RECORDS;
            else if (pass == NAMES)
                name_method(reading, &chunk);
            else
                add_chunk(reading, &chunk);
        }
    }
    reading->dropped += reading->next_chunk != 0;
}

static void add_facts(Profile *profile, const Trace *trace, uint32_t process)
{
    const char *version = trace_text(trace, trace->processes.items[process].runtime_version);
    if (*version)
        profile->runtime =
            (ProfileFact){arena_printf(&profile->arena, ".NET %s", version), "its events"};
    profile_set_fact(profile, &profile->os, trace_text(trace, trace->os), "its events");
    profile_set_fact(profile, &profile->architecture, trace_text(trace, trace->architecture),
                     "its events");
    profile_set_fact(profile, &profile->collected, trace_text(trace, trace->started_utc),
                     "its header");
    profile_set_fact(profile, &profile->command,
                     trace_text(trace, trace->processes.items[process].command_line), "its events");
    for (size_t i = 0; i < trace->modules.count; i++) {
        const Module *module = &trace->modules.items[i];
        if (module->process == process && !module->dynamic)
            ARRAY_PUSH(profile->builds, (ProfileBuild){module->name, module->build});
    }
}

static void publish(ProfileEvents *events, const MethodEvents *runtime, const Loading *loading)
{
    Input *input = loading->input;
    uint32_t process = NO_ID;
    bool has_others = false;
    for (size_t i = 0; i < events->events.count; i++) {
        const KeptEvent *event = &events->events.items[i];
        if (event->id == EVENT_PROFILE && process == NO_ID)
            process = event->process;
        has_others |= event->id == EVENT_PROFILE && event->process != process;
    }
    ProfileChunks reading = {input->profile = profile_new(loading->names, FORM_TRACE),
                             .handles.names = loading->names};
    input->profile->trace = input->trace;
    index_modules(&reading, runtime, process);
    read_process(&reading, events, runtime, process);
    map_free(&reading.module_by_id);
    profile_finish(input->profile);
    add_facts(input->profile, input->trace, process);
    content_hash_origin(loading);
    input->quality.damaged_events += reading.dropped;
    if (reading.dropped)
        notes_add(&input->notes, &input->arena, "pgo.dropped",
                  "the profile events of %zu of its methods are incomplete, and are left out; "
                  "record again with a larger buffer",
                  reading.dropped);
    input->profile->omits_processes = has_others;
    if (has_others)
        notes_add(
            &input->notes, &input->arena, "pgo.several-processes",
            "several processes wrote a profile, and only the first is read; record each alone");
    profile_symbols_keep(input->profile, &events->payloads)->handles = reading.handles;
    Text *texts[] = {&reading.type, &reading.member, &reading.signature, &reading.plain,
                     &reading.data};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(texts[i]);
}

static void finish(void *state, const Decoded *decoded)
{
    ProfileEvents *events = state;
    if (events->has_profile)
        publish(events, decoded->methods, decoded->loading);
    text_free(&events->payloads);
    ARRAY_FREE(events->events);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, EVENT_BULK_TYPE, .read = keep},
    {RUNTIME_PROVIDER, EVENT_METHOD_DETAILS, .read = keep},
    {RUNTIME_PROVIDER, EVENT_PROFILE, .read = keep},
};

const EventDecoder pgo_decoder = {DECODER_ROWS(rows), sizeof(ProfileEvents), finish};
