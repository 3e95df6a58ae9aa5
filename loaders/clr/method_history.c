#include "loaders/clr/method_history.h"

#include "loaders/clr/frame_names.h"
#include "loaders/clr/mono_types.h"
#include "model/core/sort.h"

enum { MODULE_FLAG_NGEN = 0x2, MODULE_FLAG_DYNAMIC = 0x4, MODULE_FLAG_R2R = 0x20 | 0x40 };

/* Past this distance from an entry point, an address is more likely outside the image. */
enum { LONGEST_R2R_BODY = 32 * 1024 };

typedef struct {
    CodeVersion version; /* `next` is the draft made before it */
    uint32_t hot_size, cold_size;
    uint64_t cold_start;
} DraftVersion;

typedef struct {
    uint64_t id;
    RecordedName name;
    uint32_t process, module;
    uint32_t newest_version;
    uint32_t failed_lookups, il_size;
    uint32_t flags, token;
    uint32_t thunk; /* the draft that only leads to this one, or NO_ID */
    bool freed, is_thunk, jitted_without_il;
} DraftMethod;

typedef struct {
    Trace *trace;
    Map *module_by_id, *method_by_id; /* one for each process */
    IdList older_module;              /* the module that had the same id before */
    ARRAY(DraftMethod) methods;
    ARRAY(DraftVersion) versions;
    MonoTypes mono_types;
} Replay;

static int module_by_time(const void *context, uint32_t a, uint32_t b)
{
    const ModuleRecord *records = context;
    return COMPARE(records[a].time, records[b].time);
}

static int method_by_time(const void *context, uint32_t a, uint32_t b)
{
    const MethodRecord *records = context;
    return COMPARE(records[a].time, records[b].time);
}

static void replay_module(Replay *replay, const ModuleRecord *record)
{
    Trace *trace = replay->trace;
    uint32_t *current = map_slot(&replay->module_by_id[record->process], record->module_id);
    if (*current == NO_ID || trace->modules.items[*current].path != record->path) {
        ARRAY_PUSH(replay->older_module, *current);
        *current = (uint32_t)trace->modules.count;
        NameId name = names_intern(trace->names,
                                   frame_module_of_path(names_slice(trace->names, record->path)));
        ARRAY_PUSH(trace->modules,
                   (Module){.name = name,
                            .path = record->path,
                            .process = record->process,
                            .loaded = record->is_load ? record->time : TIME_UNKNOWN});
    }
    Module *module = &trace->modules.items[*current];
    module->build = record->build ? record->build : module->build;
    module->pdb_path = record->pdb_path ? record->pdb_path : module->pdb_path;
    module->r2r |= (record->flags & MODULE_FLAG_R2R) != 0;
    module->dynamic |= (record->flags & MODULE_FLAG_DYNAMIC) != 0;
    module->ngen |= (record->flags & MODULE_FLAG_NGEN) != 0;
}

static uint32_t module_of(const Replay *replay, const MethodRecord *record)
{
    uint32_t module = map_get(&replay->module_by_id[record->process], record->module_id);
    while (module < replay->older_module.count &&
           replay->trace->modules.items[module].loaded > record->time &&
           replay->older_module.items[module] != NO_ID)
        module = replay->older_module.items[module];
    return module;
}

/* An id names a new method once its old one was freed, which shows as another name, or as new
 * code for a dynamic method that was unloaded. */
static DraftMethod *method_of(Replay *replay, const MethodRecord *record)
{
    uint32_t *current = map_slot(&replay->method_by_id[record->process], record->method_id);
    if (*current < replay->methods.count) {
        DraftMethod *method = &replay->methods.items[*current];
        bool renamed =
            record->name.text && method->name.text && record->name.text != method->name.text;
        bool reborn =
            method->freed && (record->kind == RECORD_LOAD || record->kind == RECORD_JITTING);
        if (!renamed && !reborn)
            return method;
    }
    *current = (uint32_t)replay->methods.count;
    ARRAY_PUSH(replay->methods, (DraftMethod){.id = record->method_id,
                                              .process = record->process,
                                              .module = NO_ID,
                                              .newest_version = NO_ID,
                                              .thunk = NO_ID});
    return &ARRAY_LAST(replay->methods);
}

static bool runs_on_mono(const Trace *trace, uint32_t process)
{
    return trace->processes.items[process].runtime == RUNTIME_MONO;
}

/* Mono flags a DynamicMethod as one of its own wrappers, though it is the program's code. */
static bool is_stub(const Trace *trace, uint32_t process, uint32_t flags)
{
    return (flags & METHOD_FLAG_STUB) &&
           !((flags & METHOD_FLAG_DYNAMIC) && runs_on_mono(trace, process));
}

/* On wasm, Mono flags AOT code as jitted. It gives a slot of the function table as one byte, and
 * the interpreter's shortest instruction has two. */
static bool is_wasm_aot(const Trace *trace, const MethodRecord *record)
{
    return record->size == 1 && trace->pointer_size == 4 && runs_on_mono(trace, record->process);
}

static CodeKind kind_of(const Replay *replay, const DraftMethod *method, const MethodRecord *record)
{
    static const CodeKind by_tier[] = {
        CODE_JIT,   CODE_MINOPT, CODE_OPTIMIZED,          CODE_TIER0,
        CODE_TIER1, CODE_OSR,    CODE_TIER0_INSTRUMENTED, CODE_TIER1_INSTRUMENTED};
    const Trace *trace = replay->trace;
    bool mono = runs_on_mono(trace, record->process);
    if (is_stub(trace, record->process, record->flags))
        return CODE_STUB;
    /* Precompiled code carries tier bits too, so this flag comes first. */
    if ((record->flags & METHOD_FLAG_JITTED) && !is_wasm_aot(trace, record))
        return mono ? CODE_JIT : by_tier[record->flags >> 7 & 7];
    if (mono)
        return CODE_AOT;
    const Module *module = method->module == NO_ID ? NULL : &trace->modules.items[method->module];
    bool ngen = module ? module->ngen && !module->r2r
                       : trace->processes.items[record->process].runtime == RUNTIME_FRAMEWORK;
    return ngen && record->kind != RECORD_ENTRY_POINT ? CODE_NGEN : CODE_R2R;
}

static bool is_cold(const MethodRecord *record)
{
    return record->flags >> 28 != 0;
}

/* A method has one precompiled body, and on wasm its entry point is not its code address, so
 * precompiled code is joined by method alone. */
static DraftVersion *known_version(Replay *replay, const DraftMethod *method,
                                   const MethodRecord *record, CodeKind kind)
{
    for (uint32_t at = method->newest_version; at < replay->versions.count;
         at = replay->versions.items[at].version.next) {
        DraftVersion *draft = &replay->versions.items[at];
        const CodeVersion *version = &draft->version;
        bool precompiled = code_kind_is_precompiled(kind);
        if (precompiled != code_kind_is_precompiled(version->kind))
            continue;
        bool replaced = record->kind == RECORD_LOAD && version->unloaded != TIME_NEVER;
        if (precompiled || is_cold(record) || (version->start == record->start && !replaced))
            return draft;
    }
    return NULL;
}

static void replay_code(Replay *replay, DraftMethod *method, const MethodRecord *record)
{
    static const uint8_t evidence[] = {[RECORD_LOAD] = EVIDENCE_LOAD,
                                       [RECORD_UNLOAD] = EVIDENCE_UNLOAD,
                                       [RECORD_RUNDOWN] = EVIDENCE_RUNDOWN,
                                       [RECORD_ENTRY_POINT] = EVIDENCE_ENTRY_POINT};
    CodeKind kind = kind_of(replay, method, record);
    replay->trace->evidence.wasm_aot |= is_wasm_aot(replay->trace, record);
    DraftVersion *draft = known_version(replay, method, record, kind);
    if (!draft) {
        CodeVersion version = {.next = method->newest_version,
                               .start = record->start,
                               .kind = (uint8_t)kind,
                               .loaded = TIME_UNKNOWN,
                               .unloaded = TIME_NEVER};
        method->newest_version = (uint32_t)replay->versions.count;
        ARRAY_PUSH(replay->versions, (DraftVersion){.version = version});
        draft = &ARRAY_LAST(replay->versions);
    }
    CodeVersion *version = &draft->version;
    if (is_cold(record) && draft->hot_size) {
        /* Mono lists an AOT method twice, with one range. */
        draft->cold_start = record->start;
        draft->cold_size = record->start == version->start ? 0 : record->size;
        return;
    }
    if (record->kind != RECORD_ENTRY_POINT) {
        version->start = record->start;
        draft->hot_size = record->size;
    }
    /* Rundown can misreport a tier. */
    if (record->kind == RECORD_LOAD && !code_kind_is_precompiled(kind))
        version->kind = (uint8_t)kind;
    bool announces = record->kind == RECORD_LOAD || record->kind == RECORD_ENTRY_POINT;
    if (announces && !version->evidence)
        version->loaded = record->time;
    if (record->kind == RECORD_UNLOAD)
        version->unloaded = record->time;
    version->evidence |= evidence[record->kind];
}

static void replay_method(Replay *replay, const MethodRecord *record)
{
    DraftMethod *method = method_of(replay, record);
    if (record->name.text)
        method->name = record->name;
    if (method->module == NO_ID && record->kind != RECORD_ENTRY_POINT)
        method->module = module_of(replay, record);
    method->flags |= record->flags;
    method->token = record->token ? record->token : method->token;
    method->jitted_without_il |= record->kind == RECORD_JITTING && !record->size;
    method->freed |= record->kind == RECORD_UNLOAD && (record->flags & METHOD_FLAG_DYNAMIC);
    if (record->kind == RECORD_ENTRY_POINT && !record->start)
        method->failed_lookups++;
    else if (record->kind == RECORD_JITTING)
        method->il_size = record->size;
    else
        replay_code(replay, method, record);
}

static bool has_code(const Replay *replay, const DraftMethod *method, CodeKind from, CodeKind to)
{
    for (uint32_t at = method->newest_version; at < replay->versions.count;
         at = replay->versions.items[at].version.next)
        if (replay->versions.items[at].version.kind >= from &&
            replay->versions.items[at].version.kind <= to)
            return true;
    return false;
}

static Slice result_of(const Replay *replay, const DraftMethod *method)
{
    return slice_trim(
        slice_until(names_slice(replay->trace->names, method->name.text), method->name.type));
}

/* Of two methods with one name. A thunk has no IL and no tiers. An ordinary method that is awaited
 * has none: its IL is compiled in both forms, and each is a method of its own. */
static bool is_thunk_of(const Replay *replay, const DraftMethod *thunk, const DraftMethod *body)
{
    if (thunk->is_thunk || body->is_thunk || thunk->thunk != NO_ID || body->thunk != NO_ID ||
        (thunk->token && body->token && thunk->token != body->token) ||
        (thunk->module != NO_ID && body->module != NO_ID && thunk->module != body->module) ||
        body->newest_version == NO_ID || body->jitted_without_il || thunk->il_size ||
        has_code(replay, thunk, CODE_TIER0, CODE_TIER1) ||
        (has_code(replay, thunk, CODE_R2R, CODE_R2R) &&
         !has_code(replay, body, CODE_R2R, CODE_R2R)))
        return false;
    return method_signature_is_awaited(result_of(replay, body), result_of(replay, thunk)) ||
           (thunk->jitted_without_il &&
            method_signature_is_awaited(result_of(replay, thunk), result_of(replay, body)));
}

/* Instantiations of a generic method share a name, so each pairs with the nearest in time. */
static void find_thunks(Replay *replay)
{
    enum { MOST_NAMESAKES = 64 };
    DraftMethod *methods = replay->methods.items;
    uint32_t *earlier = xmalloc(replay->methods.count, sizeof *earlier);
    Map latest = {0};
    for (uint32_t id = 0; id < replay->methods.count; id++) {
        DraftMethod *method = &methods[id];
        Slice name =
            slice_from(names_slice(replay->trace->names, method->name.text), method->name.type);
        if (!name.len)
            continue;
        uint32_t *slot = map_slot(&latest, map_hash_bytes(name.data, name.len, method->process));
        uint32_t other = earlier[id] = *slot;
        *slot = id;
        for (int left = MOST_NAMESAKES; left && other != NO_ID; left--, other = earlier[other]) {
            bool is_thunk = is_thunk_of(replay, method, &methods[other]);
            if (is_thunk || is_thunk_of(replay, &methods[other], method)) {
                methods[is_thunk ? other : id].thunk = is_thunk ? id : other;
                methods[is_thunk ? id : other].is_thunk = true;
                break;
            }
        }
    }
    map_free(&latest);
    free(earlier);
}

static Slice declaring_type(const Trace *trace, const RecordedName *name)
{
    Slice text = names_slice(trace->names, name->text);
    return slice_from(slice_until(text, name->member > name->type ? name->member - 2 : 0),
                      name->type);
}

static Method spell_draft(Replay *replay, const DraftMethod *draft)
{
    Trace *trace = replay->trace;
    const RecordedName *name = &draft->name;
    Slice text = names_slice(trace->names, name->text);
    if (!name->text) {
        Text label = {0};
        text_printf(&label, "[unnamed method 0x%llx]", (unsigned long long)draft->id);
        Method method = trace_spell_plain(trace, text_slice(&label), METHOD_MANAGED);
        text_free(&label);
        return method;
    }
    RawMethodName raw = {
        .type = declaring_type(trace, name),
        .member = slice_from(slice_until(text, name->parameters), name->member),
        .parameters = slice_from(slice_until(text, text.len - 1), name->parameters + 1),
        .no_signature = name->parameters == text.len,
        .mono = runs_on_mono(trace, draft->process),
    };
    if (raw.mono)
        raw.type = mono_types_mark_nesting(&replay->mono_types, raw.type);
    Method method = trace_spell_managed(trace, &raw);
    method.raw_name = name->text;
    return method;
}

/* Without both times, the usual order of tiers decides. */
static int history_order(const void *context, uint32_t a, uint32_t b)
{
    const DraftVersion *drafts = context;
    const CodeVersion *left = &drafts[a].version;
    const CodeVersion *right = &drafts[b].version;
    if (left->loaded != TIME_UNKNOWN && right->loaded != TIME_UNKNOWN)
        return left->loaded != right->loaded ? COMPARE(left->loaded, right->loaded) : COMPARE(a, b);
    return left->kind != right->kind ? COMPARE(left->kind, right->kind) : COMPARE(a, b);
}

static VersionId add_thunk(Trace *trace, CodeVersion version)
{
    Method *method = &trace->methods.items[version.method];
    if (!method->thunk_count++)
        method->first_thunk = (VersionId)trace->versions.count;
    version.next = NO_ID;
    ARRAY_PUSH(trace->versions, version);
    return (VersionId)trace->versions.count - 1;
}

static void publish_version(Trace *trace, CodeMap *map, MethodId method, const DraftVersion *draft)
{
    CodeVersion version = draft->version;
    version.method = method;
    version.size = draft->hot_size + draft->cold_size;
    CodeRange range = {
        .process = trace->methods.items[method].process,
        .version = version.is_thunk ? add_thunk(trace, version) : trace_add_version(trace, version),
        .start = version.start,
        .end = version.start + draft->hot_size,
        .from = version.loaded,
        .until = version.unloaded,
        .from_is_hint = code_kind_is_precompiled(version.kind),
    };
    if (draft->hot_size)
        ARRAY_PUSH(*map, range);
    range.start = draft->cold_start;
    range.end = draft->cold_start + draft->cold_size;
    if (draft->cold_size)
        ARRAY_PUSH(*map, range);
}

static void publish_code(Replay *replay, CodeMap *map, MethodId id, const DraftMethod *draft,
                         IdList *history)
{
    history->count = 0;
    for (uint32_t at = draft->newest_version; at < replay->versions.count;
         at = replay->versions.items[at].version.next) {
        replay->versions.items[at].version.is_thunk = draft->is_thunk;
        ARRAY_PUSH(*history, at);
    }
    sort_ids(history->items, history->count, history_order, replay->versions.items);
    for (size_t step = 0; step < history->count; step++)
        publish_version(replay->trace, map, id, &replay->versions.items[history->items[step]]);
}

static void publish(Replay *replay, CodeMap *map)
{
    Trace *trace = replay->trace;
    for (size_t i = 0; i < replay->methods.count; i++)
        if (runs_on_mono(trace, replay->methods.items[i].process))
            mono_types_add(&replay->mono_types,
                           declaring_type(trace, &replay->methods.items[i].name));
    IdList history = {0};
    for (size_t i = 0; i < replay->methods.count; i++) {
        const DraftMethod *draft = &replay->methods.items[i];
        if (draft->is_thunk || (draft->newest_version == NO_ID && !draft->failed_lookups))
            continue;
        Method method = spell_draft(replay, draft);
        method.kind = is_stub(trace, draft->process, draft->flags) ? METHOD_STUB : METHOD_MANAGED;
        method.process = draft->process;
        method.module = draft->module == NO_ID ? 0 : trace->modules.items[draft->module].name;
        method.module_number = draft->module + 1;
        method.token = draft->token;
        method.failed_lookups = draft->failed_lookups;
        method.il_size = draft->il_size;
        method.r2r_rejected = draft->flags & METHOD_FLAG_R2R_REJECTED;
        method.dynamic = draft->flags & METHOD_FLAG_DYNAMIC;
        method.generic = draft->flags & METHOD_FLAG_GENERIC;
        MethodId id = trace_add_method(trace, method);
        publish_code(replay, map, id, draft, &history);
        if (draft->thunk != NO_ID)
            publish_code(replay, map, id, &replay->methods.items[draft->thunk], &history);
    }
    ARRAY_FREE(history);
}

void method_history_build(const MethodEvents *events, Trace *trace, AddressSpace *space)
{
    size_t processes = trace->processes.count;
    Replay replay = {.trace = trace,
                     .module_by_id = xcalloc(processes, sizeof(Map)),
                     .method_by_id = xcalloc(processes, sizeof(Map))};

    /* File order is not time order: an unload can come before its load. */
    uint32_t *order = sort_new_ids(events->modules.count, module_by_time, events->modules.items);
    for (size_t i = 0; i < events->modules.count; i++)
        replay_module(&replay, &events->modules.items[order[i]]);
    free(order);
    order = sort_new_ids(events->methods.count, method_by_time, events->methods.items);
    for (size_t i = 0; i < events->methods.count; i++)
        replay_method(&replay, &events->methods.items[order[i]]);
    free(order);

    find_thunks(&replay);
    publish(&replay, &space->layers[LAYER_RUNTIME]);
    code_map_seal(&space->layers[LAYER_RUNTIME]);

    for (size_t i = 0; i < processes; i++) {
        map_free(&replay.module_by_id[i]);
        map_free(&replay.method_by_id[i]);
    }
    free(replay.module_by_id);
    free(replay.method_by_id);
    ARRAY_FREE(replay.older_module);
    ARRAY_FREE(replay.methods);
    ARRAY_FREE(replay.versions);
    mono_types_free(&replay.mono_types);
}

void method_history_extend_entry_points(Trace *trace, AddressSpace *space)
{
    CodeMap *map = &space->layers[LAYER_ENTRY_POINTS];
    for (size_t id = 0; id < trace->versions.count; id++) {
        const CodeVersion *version = &trace->versions.items[id];
        if (version->kind != CODE_R2R || !(version->evidence & EVIDENCE_ENTRY_POINT))
            continue;
        trace->named_by_entry_point |= !version->size;
        ARRAY_PUSH(*map, (CodeRange){.process = trace->methods.items[version->method].process,
                                     .version = (VersionId)id,
                                     .start = version->start,
                                     .end = version->start +
                                            (version->size ? version->size : LONGEST_R2R_BODY),
                                     .from = TIME_UNKNOWN,
                                     .until = TIME_NEVER});
    }
    code_map_seal(map);
    for (size_t i = 0; i + 1 < map->count; i++)
        if (map->items[i + 1].process == map->items[i].process)
            map->items[i].end = MIN(map->items[i].end, map->items[i + 1].start);
    code_map_seal(map);
}
