#include "loaders/clr/runtime_events.h"

#include <strings.h>

#include "loaders/clr/fields.h"

enum { INLINING_SUCCEEDED = 185, INLINING_FAILED = 192 };

typedef enum {
    IGNORED,
    NAMED_METHOD,
    NAMELESS_METHOD,
    JITTING_STARTED,
    ENTRY_POINT,
    INLINING,
    MODULE,
    RUNTIME_INFORMATION,
    RUNDOWN_COMPLETE,
} Meaning;

RuntimeProvider runtime_provider_named(const char *name)
{
    if (strcasecmp(name, "Microsoft-Windows-DotNETRuntime") == 0)
        return PROVIDER_RUNTIME;
    return strcasecmp(name, "Microsoft-Windows-DotNETRuntimeRundown") == 0 ? PROVIDER_RUNDOWN
                                                                           : PROVIDER_OTHER;
}

static Meaning meaning_of(RuntimeProvider provider, uint32_t id)
{
    bool rundown = provider == PROVIDER_RUNDOWN;
    switch (provider == PROVIDER_OTHER ? 0 : id) {
    case 141:
    case 142:
        return NAMELESS_METHOD;
    case 143:
    case 144:
        return NAMED_METHOD;
    case 145:
        return rundown ? IGNORED : JITTING_STARTED;
    case 146:
        return rundown ? RUNDOWN_COMPLETE : IGNORED;
    case 152:
        return rundown ? IGNORED : MODULE;
    case 153:
        return MODULE;
    case 154:
        return rundown ? MODULE : IGNORED;
    case 159:
        return rundown ? IGNORED : ENTRY_POINT;
    case INLINING_SUCCEEDED:
    case INLINING_FAILED:
        return rundown ? IGNORED : INLINING;
    case 187:
        return RUNTIME_INFORMATION;
    default:
        return IGNORED;
    }
}

bool runtime_events_wanted(RuntimeProvider provider, uint32_t id)
{
    return meaning_of(provider, id) != IGNORED;
}

bool runtime_events_wants_stack(RuntimeProvider provider, uint32_t id)
{
    return meaning_of(provider, id) == JITTING_STARTED;
}

static Slice read_string(Cursor *payload, Text *into)
{
    text_clear(into);
    cursor_utf16(payload, into);
    return text_slice(into);
}

static RecordedName read_name(RuntimeEvents *events, Cursor *payload)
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
    name.text = names_intern(events->trace->names, text_slice(joined));
    return name;
}

/* Mono names itself only in rundown, but its method events give it away: they carry its fixed
 * instance id after the names, and lack the blanks that the others put before parameters. */
static void recognise_mono(RuntimeEvents *events, uint32_t process, Cursor after_names)
{
    enum { MONO_INSTANCE = 9 };
    Slice signature = text_slice(&events->signature);
    Process *owner = &events->trace->processes.items[process];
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

static void add_method(RuntimeEvents *events, const RuntimeEventHeader *header, Meaning meaning,
                       Cursor *payload)
{
    MethodRecord record = {.time = header->time, .process = header->process};
    record.method_id = cursor_u64(payload);
    if (meaning == ENTRY_POINT) {
        record.kind = RECORD_ENTRY_POINT;
        record.name = read_name(events, payload);
        record.start = cursor_u64(payload);
    } else if (meaning == JITTING_STARTED) {
        record.kind = RECORD_JITTING;
        record.module_id = cursor_u64(payload);
        record.token = cursor_u32(payload);
        record.size = cursor_u32(payload);
        record.stack = header->stack;
        record.name = read_name(events, payload);
    } else {
        record.kind = header->provider == PROVIDER_RUNDOWN ? RECORD_RUNDOWN
                      : header->id % 2                     ? RECORD_LOAD
                                                           : RECORD_UNLOAD;
        record.module_id = cursor_u64(payload);
        record.start = cursor_u64(payload);
        record.size = cursor_u32(payload);
        record.token = cursor_u32(payload);
        record.flags = cursor_u32(payload);
        if (meaning == NAMED_METHOD) {
            record.name = read_name(events, payload);
            recognise_mono(events, header->process, *payload);
            /* It resumes a runtime-async method, and no event says which. */
            if (slice_is(text_slice(&events->member), "IL_STUB_AsyncResume"))
                record.flags |= METHOD_FLAG_STUB;
        }
    }
    if (payload->failed)
        return;
    count_method_event(&events->trace->evidence, &record);
    count_method_event(&events->trace->processes.items[header->process].evidence, &record);
    ARRAY_PUSH(events->methods, record);
}

static NameId read_spelled_name(RuntimeEvents *events, Cursor *payload)
{
    RawMethodName raw = {.type = read_string(payload, &events->type)};
    raw.member = read_string(payload, &events->member);
    raw.parameters = method_name_parameters(read_string(payload, &events->signature));
    return trace_spell_managed(events->trace, &raw).name;
}

static void add_inlining(RuntimeEvents *events, const RuntimeEventHeader *header, Cursor *payload)
{
    JitCall call = {read_spelled_name(events, payload), .kind = CALL_INLINED};
    for (int part = 0; part < 3; part++)
        cursor_utf16(payload, NULL); /* the inliner, which may be an inlinee itself */
    call.callee = read_spelled_name(events, payload);
    if (header->id == INLINING_FAILED) {
        cursor_u32(payload); /* whether it always fails */
        call.kind = CALL_NOT_INLINED;
        call.reason = names_intern(events->trace->names, read_string(payload, &events->joined));
    }
    if (!payload->failed)
        ARRAY_PUSH(events->trace->jit_calls, call);
}

/* It follows the module's IL path, from version 2 of the event on. */
static NameId read_pdb_signature(RuntimeEvents *events, Cursor rest)
{
    static const char none[16];
    read_string(&rest, &events->joined); /* the native path */
    cursor_u16(&rest);                   /* the runtime's instance */
    if (cursor_left(&rest) < sizeof none || memcmp(rest.data + rest.pos, none, sizeof none) == 0)
        return 0;
    text_clear(&events->joined);
    fields_add_guid(&rest, &events->joined);
    return names_intern(events->trace->names, text_slice(&events->joined));
}

static void add_module(RuntimeEvents *events, const RuntimeEventHeader *header, Cursor *payload)
{
    ModuleRecord record = {
        .time = header->time, .process = header->process, .is_load = header->id == 152};
    record.module_id = cursor_u64(payload);
    cursor_u64(payload); /* assembly */
    record.flags = cursor_u32(payload);
    cursor_u32(payload); /* reserved */
    record.path = names_intern(events->trace->names, read_string(payload, &events->joined));
    record.build = read_pdb_signature(events, *payload);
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

static void add_runtime_information(RuntimeEvents *events, const RuntimeEventHeader *header,
                                    Cursor *payload)
{
    enum { SKU_FRAMEWORK = 1, SKU_CORECLR = 2, SKU_MONO = 4 };
    Trace *trace = events->trace;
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
    Process *process = &trace->processes.items[header->process];
    process->runtime_version = names_intern(trace->names, version);
    process->runtime = sku == SKU_MONO        ? RUNTIME_MONO
                       : sku == SKU_CORECLR   ? RUNTIME_CORECLR
                       : sku == SKU_FRAMEWORK ? RUNTIME_FRAMEWORK
                                              : RUNTIME_UNKNOWN;
    /* Outside rundown, the runtime announces itself only as it starts. */
    process->evidence.from_startup |= header->provider == PROVIDER_RUNTIME;
    trace->evidence.from_startup |= header->provider == PROVIDER_RUNTIME;
}

bool runtime_events_add(RuntimeEvents *events, const RuntimeEventHeader *header, Cursor payload)
{
    Meaning meaning = meaning_of(header->provider, header->id);
    if (meaning == MODULE)
        add_module(events, header, &payload);
    else if (meaning == INLINING)
        add_inlining(events, header, &payload);
    else if (meaning == RUNTIME_INFORMATION)
        add_runtime_information(events, header, &payload);
    else if (meaning == RUNDOWN_COMPLETE)
        events->trace->evidence.rundown_complete =
            events->trace->processes.items[header->process].evidence.rundown_complete = true;
    else if (meaning != IGNORED)
        add_method(events, header, meaning, &payload);
    return !payload.failed;
}

void runtime_events_free(RuntimeEvents *events)
{
    ARRAY_FREE(events->methods);
    ARRAY_FREE(events->modules);
    text_free(&events->type);
    text_free(&events->member);
    text_free(&events->signature);
    text_free(&events->joined);
}
