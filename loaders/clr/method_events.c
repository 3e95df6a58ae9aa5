#include "loaders/clr/method_events.h"

enum { LOAD_VERBOSE = 143, MODULE_LOAD = 152, MODULE_RUNDOWN = 154, INLINING_FAILED = 192 };

static Slice read_string(Cursor *payload, Text *into)
{
    text_clear(into);
    cursor_utf16(payload, into);
    return text_slice(into);
}

static RecordedName read_name(MethodEvents *events, Names *names, Cursor *payload)
{
    Slice type = read_string(payload, &events->type);
    Slice member = read_string(payload, &events->member);
    Slice signature = slice_trim(read_string(payload, &events->signature));
    Slice parameters = method_name_parameters(signature);
    size_t result_len = slice_ends(signature, ")") && signature.len >= parameters.len + 2
                            ? signature.len - parameters.len - 2
                            : 0;

    RecordedName name = {0};
    Text *joined = &events->joined;
    text_clear(joined);
    text_add_slice(joined, slice_trim(slice_until(signature, result_len)));
    text_separate(joined, " ");
    name.type = (uint32_t)joined->len;
    text_add_slice(joined, type);
    text_add(joined, type.len ? "::" : "");
    name.member = (uint32_t)joined->len;
    text_add_slice(joined, member);
    name.parameters = (uint32_t)joined->len;
    if (signature.len) {
        text_add_char(joined, '(');
        text_add_slice(joined, parameters);
        text_add_char(joined, ')');
    }
    name.text = names_intern(names, text_slice(joined));
    return name;
}

/* Mono names itself only in rundown, but its method events give it away: they carry its fixed
 * instance id after the names, and lack the blanks that the others put before parameters. */
static void recognise_mono(const MethodEvents *events, Process *owner, Cursor after_names)
{
    enum { MONO_INSTANCE = 9 };
    Slice signature = text_slice(&events->signature);
    if (owner->runtime == RUNTIME_UNKNOWN && cursor_u16(&after_names) == MONO_INSTANCE &&
        slice_ends(signature, ")") && slice_find(signature, " (") == signature.len)
        owner->runtime = RUNTIME_MONO;
}

static void count_method_event(RuntimeEvidence *evidence, const MethodRecord *record)
{
    evidence->entry_point_events += record->kind == RECORD_ENTRY_POINT;
    evidence->failed_entry_point_events += record->kind == RECORD_ENTRY_POINT && !record->start;
    evidence->load_events += record->kind == RECORD_LOAD;
    evidence->rundown_events += record->kind == RECORD_RUNDOWN;
}

static void add_method(MethodEvents *events, const RuntimeEvent *event, MethodRecord record,
                       const Cursor *payload)
{
    if (payload->failed)
        return;
    record.time = event->time;
    record.process = event->process;
    count_method_event(&event->trace->evidence, &record);
    count_method_event(&event->trace->processes.items[event->process].evidence, &record);
    ARRAY_PUSH(events->methods, record);
}

static void read_entry_point(void *events, const RuntimeEvent *event, Cursor *payload)
{
    MethodRecord record = {.kind = RECORD_ENTRY_POINT, .method_id = cursor_u64(payload)};
    record.name = read_name(events, event->trace->names, payload);
    record.start = cursor_u64(payload);
    add_method(events, event, record, payload);
}

static void read_jitting(void *events, const RuntimeEvent *event, Cursor *payload)
{
    MethodRecord record = {
        .kind = RECORD_JITTING, .stack = event->stack, .method_id = cursor_u64(payload)};
    record.module_id = cursor_u64(payload);
    record.token = cursor_u32(payload);
    record.size = cursor_u32(payload);
    record.name = read_name(events, event->trace->names, payload);
    add_method(events, event, record, payload);
}

static void read_code(MethodEvents *events, const RuntimeEvent *event, RecordKind kind,
                      Cursor *payload)
{
    MethodRecord record = {.kind = kind, .method_id = cursor_u64(payload)};
    record.module_id = cursor_u64(payload);
    record.start = cursor_u64(payload);
    record.size = cursor_u32(payload);
    record.token = cursor_u32(payload);
    record.flags = cursor_u32(payload);
    if (event->type->id >= LOAD_VERBOSE) {
        record.name = read_name(events, event->trace->names, payload);
        recognise_mono(events, &event->trace->processes.items[event->process], *payload);
        /* It resumes a runtime-async method, and no event says which. */
        if (slice_is(text_slice(&events->member), "IL_STUB_AsyncResume"))
            record.flags |= METHOD_FLAG_STUB;
    }
    Cursor rest = *payload;
    cursor_u16(&rest); /* the runtime's instance */
    record.code_id = cursor_u64(&rest);
    add_method(events, event, record, payload);
}

static void read_load_or_unload(void *events, const RuntimeEvent *event, Cursor *payload)
{
    read_code(events, event, event->type->id % 2 ? RECORD_LOAD : RECORD_UNLOAD, payload);
}

static void read_rundown(void *events, const RuntimeEvent *event, Cursor *payload)
{
    read_code(events, event, RECORD_RUNDOWN, payload);
}

static NameId read_spelled_name(MethodEvents *events, Trace *trace, Cursor *payload)
{
    RawMethodName raw = {.type = read_string(payload, &events->type)};
    raw.member = read_string(payload, &events->member);
    raw.parameters = method_name_parameters(read_string(payload, &events->signature));
    return trace_spell_managed(trace, &raw).name;
}

static void read_inlining(void *events, const RuntimeEvent *event, Cursor *payload)
{
    JitCall call = {read_spelled_name(events, event->trace, payload), .kind = CALL_INLINED};
    for (int part = 0; part < 3; part++)
        cursor_utf16(payload, NULL); /* the inliner, which may be an inlinee itself */
    call.callee = read_spelled_name(events, event->trace, payload);
    if (event->type->id == INLINING_FAILED) {
        cursor_u32(payload); /* whether it always fails */
        call.kind = CALL_NOT_INLINED;
        call.reason = cursor_utf16_name(payload, event->trace->names);
    }
    if (!payload->failed)
        ARRAY_PUSH(event->trace->jit_calls, call);
}

/* It follows the module's IL path, from version 2 of the event on. */
static void read_pdb_identity(MethodEvents *events, Names *names, Cursor rest, ModuleRecord *record)
{
    static const char none[16];
    read_string(&rest, &events->joined); /* the native path */
    cursor_u16(&rest);                   /* the runtime's instance */
    if (cursor_left(&rest) < sizeof none || memcmp(rest.data + rest.pos, none, sizeof none) == 0)
        return;
    text_clear(&events->joined);
    fields_add_guid(&rest, &events->joined);
    record->build = names_intern(names, text_slice(&events->joined));
    cursor_u32(&rest); /* age */
    record->pdb_path = cursor_utf16_name(&rest, names);
}

/* NativeAOT's runtime announces neither itself nor its methods, but only its one image. */
static void recognise_native_aot(const RuntimeEvent *event, Cursor payload)
{
    enum { GUID_AND_AGE = 16 + 4 };
    uint64_t module_id = cursor_u64(&payload);
    uint64_t assembly_id = cursor_u64(&payload);
    cursor_take(&payload, 4 + 4); /* flags, reserved */
    /* Every other runtime's module has an assembly and an IL path, and few have a native one. */
    if (assembly_id || cursor_u16(&payload) != 0 || cursor_u16(&payload) == 0)
        return;
    /* The runtime does not end that path, so stray characters follow it and it is of no use. */
    cursor_utf16(&payload, NULL);
    Process *process = &event->trace->processes.items[event->process];
    if (payload.failed || process->runtime != RUNTIME_UNKNOWN)
        return;
    process->runtime = RUNTIME_NATIVE_AOT;
    process->aot.base = module_id;
    cursor_u16(&payload); /* the runtime's instance */
    for (int pdb = 0; pdb < 2; pdb++) {
        cursor_take(&payload, GUID_AND_AGE);
        cursor_utf16(&payload, NULL);
    }
    process->aot.build = cursor_utf16_name(&payload, event->trace->names);
}

static void read_module(void *state, const RuntimeEvent *event, Cursor *payload)
{
    MethodEvents *events = state;
    ModuleRecord record = {
        .time = event->time, .process = event->process, .is_load = event->type->id == MODULE_LOAD};
    if (record.is_load || event->type->id == MODULE_RUNDOWN)
        recognise_native_aot(event, *payload);
    record.module_id = cursor_u64(payload);
    cursor_u64(payload); /* assembly */
    record.flags = cursor_u32(payload);
    cursor_u32(payload); /* reserved */
    record.path = cursor_utf16_name(payload, event->trace->names);
    read_pdb_identity(events, event->trace->names, *payload, &record);
    if (!payload->failed)
        ARRAY_PUSH(events->modules, record);
}

/* Runtimes before .NET 5 all call themselves 4.0.0, but their folder is named by version. */
static Slice version_folder(Slice runtime_path)
{
    Slice folder = slice_until(runtime_path, runtime_path.len - slice_file_name(runtime_path).len);
    Slice name = slice_file_name(slice_until(folder, folder.len ? folder.len - 1 : 0));
    bool is_version =
        name.len > 2 && name.data[0] >= '1' && name.data[0] <= '9' && slice_find(name, ".") <= 2;
    return slice_until(name, is_version ? name.len : 0);
}

static void read_runtime_information(void *state, const RuntimeEvent *event, Cursor *payload)
{
    enum { SKU_FRAMEWORK = 1, SKU_CORECLR = 2, SKU_MONO = 4 };
    MethodEvents *events = state;
    Trace *trace = event->trace;
    cursor_u16(payload); /* instance */
    unsigned sku = cursor_u16(payload);
    unsigned major = cursor_u16(payload);
    unsigned minor = cursor_u16(payload);
    unsigned build = cursor_u16(payload);
    if (payload->failed)
        return;
    Cursor rest = *payload;
    cursor_take(&rest, 2 + 8 + 4 + 1); /* revision, file version, startup flags and mode */
    cursor_utf16(&rest, NULL);         /* command line */
    cursor_take(&rest, 16);
    Slice version = version_folder(read_string(&rest, &events->type));
    if (major >= 5 || !version.len) {
        text_clear(&events->joined);
        text_printf(&events->joined, "%u.%u.%u", major, minor, build);
        version = text_slice(&events->joined);
    }
    Process *process = &trace->processes.items[event->process];
    process->runtime_version = names_intern(trace->names, version);
    process->runtime = sku == SKU_MONO        ? RUNTIME_MONO
                       : sku == SKU_CORECLR   ? RUNTIME_CORECLR
                       : sku == SKU_FRAMEWORK ? RUNTIME_FRAMEWORK
                                              : RUNTIME_UNKNOWN;
}

/* Outside rundown, the runtime announces itself only as it starts. */
static void read_start(void *events, const RuntimeEvent *event, Cursor *payload)
{
    read_runtime_information(events, event, payload);
    event->trace->evidence.from_startup |= !payload->failed;
    event->trace->processes.items[event->process].evidence.from_startup |= !payload->failed;
}

static void read_rundown_end(void *events, const RuntimeEvent *event, Cursor *payload)
{
    event->trace->evidence.rundown_complete = true;
    event->trace->processes.items[event->process].evidence.rundown_complete = true;
}

/* A method is first compiled on the thread that calls it, so the event's stack ends in a caller.
 * That shows who calls a method that no sample has. */
static void find_first_callers(void *state, const Decoded *decoded)
{
    const MethodEvents *events = state;
    Trace *trace = decoded->trace;
    Map by_raw_name = {0};
    for (MethodId id = 0; id < trace->methods.count; id++)
        map_put(&by_raw_name, trace->methods.items[id].raw_name, id);
    for (size_t i = 0; i < events->methods.count; i++) {
        const MethodRecord *record = &events->methods.items[i];
        MethodId callee = record->stack ? map_get(&by_raw_name, record->name.text) : NO_ID;
        VersionId caller = callee == NO_ID ? NO_ID
                                           : stack_resolver_leaf(decoded->stacks, record->stack,
                                                                 record->process, record->time);
        if (caller != NO_ID)
            ARRAY_PUSH(trace->jit_calls,
                       (JitCall){trace_method_of(trace, caller)->name,
                                 trace->methods.items[callee].name, .kind = CALL_FIRST});
    }
    map_free(&by_raw_name);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, 141, .read = read_load_or_unload},
    {RUNTIME_PROVIDER, 142, .read = read_load_or_unload},
    {RUNTIME_PROVIDER, LOAD_VERBOSE, .read = read_load_or_unload},
    {RUNTIME_PROVIDER, 144, .read = read_load_or_unload},
    {RUNTIME_PROVIDER, 145, .read = read_jitting, .wants_stack = true},
    {RUNTIME_PROVIDER, MODULE_LOAD, .read = read_module},
    {RUNTIME_PROVIDER, 153, .read = read_module},
    {RUNTIME_PROVIDER, 159, .read = read_entry_point},
    {RUNTIME_PROVIDER, 185, .read = read_inlining},
    {RUNTIME_PROVIDER, 187, .read = read_start},
    {RUNTIME_PROVIDER, INLINING_FAILED, .read = read_inlining},
    {RUNDOWN_PROVIDER, 141, .read = read_rundown},
    {RUNDOWN_PROVIDER, 142, .read = read_rundown},
    {RUNDOWN_PROVIDER, 143, .read = read_rundown},
    {RUNDOWN_PROVIDER, 144, .read = read_rundown},
    {RUNDOWN_PROVIDER, 146, .read = read_rundown_end},
    {RUNDOWN_PROVIDER, 153, .read = read_module},
    {RUNDOWN_PROVIDER, MODULE_RUNDOWN, .read = read_module},
    {RUNDOWN_PROVIDER, 187, .read = read_runtime_information},
};

const EventDecoder method_decoder = {DECODER_ROWS(rows), sizeof(MethodEvents), find_first_callers};

void method_events_free(MethodEvents *events)
{
    ARRAY_FREE(events->methods);
    ARRAY_FREE(events->modules);
    text_free(&events->type);
    text_free(&events->member);
    text_free(&events->signature);
    text_free(&events->joined);
}
