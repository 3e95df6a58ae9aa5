#include "model/trace/trace.h"

#include <string.h>
#include <strings.h>

#include "model/core/pattern.h"
#include "model/core/sort.h"

static const char *const marker_names[] = {
    [MARKER_NO_STACK] = "[no stack]",          [MARKER_CUT_STACK] = "[stack cut]",
    [MARKER_LEFT_OUT] = "[not in the export]", [MARKER_UNKNOWN_PLACE] = "[running method unknown]",
    [MARKER_LOST] = "[lost samples]",          [MARKER_BACKGROUND_JIT] = "[background JIT]",
};

Trace *trace_new(Names *names)
{
    Trace *trace = xcalloc(1, sizeof *trace);
    trace->names = trace->native.names = names;
    trace->ranked = trace_measure(trace, MEASURE_UNSTATED, NULL);
    trace->focus = NO_ID;
    stacks_init(&trace->stacks);
    trace->activities = names_new_by_hash();
    return trace;
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    if (trace->event_reader)
        trace->event_reader->free(trace->event_reader);
    ARRAY_FREE(trace->processes);
    for (size_t i = 0; i < trace->threads.count; i++)
        ARRAY_FREE(trace->threads.items[i].readings);
    ARRAY_FREE(trace->threads);
    ARRAY_FREE(trace->modules);
    ARRAY_FREE(trace->methods);
    ARRAY_FREE(trace->versions);
    ARRAY_FREE(trace->jit_calls);
    ARRAY_FREE(trace->marks);
    request_log_free(&trace->requests);
    ARRAY_FREE(trace->event_kinds);
    ARRAY_FREE(trace->stated_totals);
    ARRAY_FREE(trace->build_ids);
    ARRAY_FREE(trace->asked_providers);
    gc_log_free(&trace->gc);
    counters_free(&trace->counters);
    hardware_free(&trace->hardware);
    heap_dumps_free(&trace->heap_dumps);
    native_code_free(&trace->native);
    code_details_free(&trace->details);
    stacks_free(&trace->stacks);
    names_free(trace->activities);
    for (size_t i = 0; i < trace->measures.count; i++) {
        samples_free(&trace->measures.items[i]->samples);
        free(trace->measures.items[i]);
    }
    ARRAY_FREE(trace->measures);
    map_free(&trace->process_by_pid);
    map_free(&trace->thread_by_tid);
    map_free(&trace->method_by_name);
    free(trace->name_order);
    free(trace);
}

uint32_t trace_process(Trace *trace, uint64_t pid)
{
    uint32_t *id = map_slot(&trace->process_by_pid, pid);
    if (*id == NO_ID) {
        *id = (uint32_t)trace->processes.count;
        ARRAY_PUSH(trace->processes, (Process){.pid = pid});
    }
    return *id;
}

uint32_t trace_thread(Trace *trace, uint32_t process, uint64_t tid)
{
    for (uint64_t key = tid ^ map_pair(process, 0);; key += 0x9E3779B97F4A7C15U) {
        uint32_t *id = map_slot(&trace->thread_by_tid, key);
        if (*id == NO_ID) {
            *id = (uint32_t)trace->threads.count;
            ARRAY_PUSH(trace->threads, (Thread){.tid = tid, .process = process});
        }
        const Thread *thread = &trace->threads.items[*id];
        if (thread->tid == tid && thread->process == process)
            return *id;
    }
}

NameId trace_activity(Trace *trace, const uint8_t id[ACTIVITY_ID_SIZE])
{
    return id ? names_intern(trace->activities, (Slice){(const char *)id, ACTIVITY_ID_SIZE}) : 0;
}

Method trace_spell_managed(Trace *trace, const RawMethodName *raw)
{
    Text name = {0};
    Method method = {.kind = METHOD_MANAGED, .parts = method_name_spell(&name, raw)};
    method.name = method.raw_name = names_intern(trace->names, text_slice(&name));
    text_free(&name);
    return method;
}

/* The last parentheses, since a C++ scope can hold others: a::(anonymous namespace)::f(int). */
static size_t native_parameters_start(Slice name)
{
    size_t group = method_name_parameters(name).len + 2;
    bool found = slice_ends(name, ")") && group < name.len && name.data[name.len - group] == '(';
    return found ? name.len - group : name.len;
}

Method trace_spell_plain(Trace *trace, Slice name, MethodKind kind)
{
    NameId id = names_intern(trace->names, name);
    size_t parameters = kind == METHOD_NATIVE ? native_parameters_start(name) : name.len;
    return (Method){.name = id,
                    .raw_name = id,
                    .kind = (uint8_t)kind,
                    .parts.parameters = name_offset(parameters)};
}

MethodId trace_add_method(Trace *trace, Method method)
{
    method.first_version = method.last_version = NO_ID;
    ARRAY_PUSH(trace->methods, method);
    return (MethodId)(trace->methods.count - 1);
}

VersionId trace_add_version(Trace *trace, CodeVersion version)
{
    VersionId id = (VersionId)trace->versions.count;
    Method *method = &trace->methods.items[version.method];
    if (method->last_version == NO_ID)
        method->first_version = id;
    else
        trace->versions.items[method->last_version].next = id;
    method->last_version = id;
    version.next = NO_ID;
    ARRAY_PUSH(trace->versions, version);
    return id;
}

static MethodId named_method(Trace *trace, Method method)
{
    const uint32_t identity[] = {method.process, method.module, method.raw_name, method.kind};
    for (uint64_t key = map_hash_bytes(identity, sizeof identity, 0);; key++) {
        uint32_t *id = map_slot(&trace->method_by_name, key);
        if (*id == NO_ID)
            *id = trace_add_method(trace, method);
        const Method *known = &trace->methods.items[*id];
        if (known->process == method.process && known->module == method.module &&
            known->raw_name == method.raw_name && known->kind == method.kind)
            return *id;
    }
}

VersionId trace_named_version(Trace *trace, MethodId id, CodeKind kind)
{
    Method *method = &trace->methods.items[id];
    VersionId previous = NO_ID;
    for (VersionId at = method->first_version; at != NO_ID; at = trace->versions.items[at].next) {
        const CodeVersion *known = &trace->versions.items[at];
        if (known->kind == kind)
            return at;
        /* Precompiled code comes before any that was made at run time. */
        if (known->loaded == TIME_UNKNOWN && !code_kind_is_precompiled(kind))
            previous = at;
    }
    VersionId added = (VersionId)trace->versions.count;
    ARRAY_PUSH(trace->versions, (CodeVersion){.method = id,
                                              .kind = (uint8_t)kind,
                                              .evidence = kind < CODE_STUB ? EVIDENCE_SYMBOL : 0,
                                              .loaded = TIME_UNKNOWN,
                                              .unloaded = TIME_NEVER});
    VersionId *link =
        previous == NO_ID ? &method->first_version : &trace->versions.items[previous].next;
    trace->versions.items[added].next = *link;
    if (*link == NO_ID)
        method->last_version = added;
    *link = added;
    return added;
}

VersionId trace_named_frame(Trace *trace, Method method, CodeKind kind)
{
    return trace_named_version(trace, named_method(trace, method), kind);
}

VersionId trace_unresolved_frame(Trace *trace, uint32_t process, NameId module)
{
    Text name = {0};
    text_printf(&name, "[unresolved%s%s]", module ? " in " : "", trace_text(trace, module));
    Method method = trace_spell_plain(trace, text_slice(&name), METHOD_UNRESOLVED);
    text_free(&name);
    method.process = process;
    method.module = module;
    return trace_named_frame(trace, method, CODE_UNKNOWN);
}

VersionId trace_stripped_frame(Trace *trace, uint32_t process, NameId module)
{
    Text name = {0};
    const char *file = trace_text(trace, module);
    text_printf(&name, *file == '[' ? "%s" : "[%s]", file);
    Method method = trace_spell_plain(trace, text_slice(&name), METHOD_NATIVE);
    text_free(&name);
    method.process = process;
    method.module = module;
    method.is_stripped = true;
    return trace_named_frame(trace, method, CODE_NATIVE);
}

VersionId trace_marker_frame(Trace *trace, uint32_t process, MarkerKind marker)
{
    Method method = trace_spell_plain(trace, slice_of(marker_names[marker]), METHOD_MARKER);
    method.process = process;
    return trace_named_frame(trace, method, CODE_UNKNOWN);
}

const char *trace_marker_name(MarkerKind marker)
{
    return marker_names[marker];
}

bool trace_is_marker(const Trace *trace, const Method *method, MarkerKind marker)
{
    return method->kind == METHOD_MARKER &&
           strcmp(trace_text(trace, method->name), marker_names[marker]) == 0;
}

MarkKind trace_add_text_mark(Trace *trace, int64_t time, uint32_t thread, Slice text)
{
    size_t colon = slice_find_last(text, ':');
    Slice verb = slice_trim(slice_from(text, colon + 1));
    MarkKind kind = verb.len == 5 && strncasecmp(verb.data, "start", 5) == 0  ? MARK_START
                    : verb.len == 4 && strncasecmp(verb.data, "stop", 4) == 0 ? MARK_STOP
                                                                              : MARK_POINT;
    Slice name = kind == MARK_POINT ? text : slice_trim(slice_until(text, colon));
    ARRAY_PUSH(trace->marks, (Mark){.time = time,
                                    .name = names_intern(trace->names, name),
                                    .thread = thread,
                                    .kind = kind});
    return kind;
}

NameId trace_interval_of_event(Trace *trace, NameId provider, NameId event)
{
    Slice name = names_slice(trace->names, event);
    name.len -= slice_ends(name, "Start")  ? strlen("Start")
                : slice_ends(name, "Stop") ? strlen("Stop")
                                           : 0;
    name.len -= slice_ends(name, "/");
    Text interval = {0};
    text_printf(&interval, "%s%s", trace_text(trace, provider), name.len ? "/" : "");
    text_add_slice(&interval, name);
    NameId id = names_intern(trace->names, text_slice(&interval));
    text_free(&interval);
    return id;
}

void trace_frame_offsets(const Trace *trace, StackId stack, NameId addresses, IdList *out)
{
    const Stacks *stacks = &trace->stacks;
    const StackNode *nodes = stacks->nodes.items;
    Slice recorded = names_slice(stacks->addresses, addresses);
    /* Frames may have been left off the inner end, so the two are lined up at the outer one. */
    size_t at = recorded.len / stacks->address_size;
    at -= at > 1 && stack_address_at(recorded, at - 1, stacks->address_size) == ADDRESS_OF_CUT;
    for (StackId node = stack; node; node = nodes[node].caller)
        at -= trace_method_of(trace, nodes[node].version)->kind != METHOD_MARKER;
    out->count = 0;
    for (StackId node = stack; node; node = nodes[node].caller) {
        const CodeVersion *code = &trace->versions.items[nodes[node].version];
        uint64_t offset = code->size
                              ? stack_address_at(recorded, at, stacks->address_size) - code->start
                              : UINT64_MAX;
        ARRAY_PUSH(*out, offset <= code->size ? (uint32_t)offset : NO_ID);
        at++;
    }
}

bool trace_is_native_aot(const Trace *trace)
{
    bool found = false;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const Process *process = &trace->processes.items[i];
        if (has_method_events(&process->evidence))
            return false;
        found |= process->runtime == RUNTIME_NATIVE_AOT;
    }
    return found;
}

Measure *trace_measure(Trace *trace, MeasureKind kind, const char *event)
{
    for (size_t i = 0; i < trace->measures.count; i++) {
        Measure *known = trace->measures.items[i];
        if (known->kind == kind && (!event || strcmp(known->event, event) == 0))
            return known;
    }
    Measure *measure = xmalloc(1, sizeof *measure);
    *measure = (Measure){.kind = kind, .unit = measure_kind_unit(kind), .event = event};
    ARRAY_PUSH(trace->measures, measure);
    return measure;
}

HardwareCounter *trace_counter(Trace *trace, NameId name)
{
    Hardware *hardware = &trace->hardware;
    for (size_t i = 0; i < hardware->counters.count; i++)
        if (hardware->counters.items[i].name == name)
            return &hardware->counters.items[i];
    hardware->over_limit |= hardware->counters.count == MOST_HARDWARE_COUNTERS;
    if (hardware->over_limit)
        return NULL;
    Measure *measure = trace_measure(trace, MEASURE_COUNTER, trace_text(trace, name));
    ARRAY_PUSH(hardware->counters, (HardwareCounter){name, measure, NO_ID});
    return &ARRAY_LAST(hardware->counters);
}

void trace_add_counter_slot(Trace *trace, NameId name)
{
    HardwareCounter *counter = trace_counter(trace, name);
    if (counter)
        counter->slice_slot = trace->hardware.slot_count;
    trace->hardware.slot_count++;
}

static bool is_further_measure(const Trace *trace, const Measure *measure)
{
    return measure->samples.count && measure != trace->ranked && !measure->is_ranked_too;
}

const Measure *trace_events_measure(const Trace *trace, MeasureKind kind)
{
    static _Thread_local Measure empty[MEASURE_KIND_COUNT];
    for (size_t i = 0; i < trace->measures.count; i++)
        if (trace->measures.items[i]->kind == kind)
            return trace->measures.items[i];
    empty[kind] = (Measure){kind, .unit = measure_kind_unit(kind)};
    return &empty[kind];
}

const Measure *trace_next_measure(const Trace *trace, const Measure *measure)
{
    bool passed = !is_further_measure(trace, measure);
    for (MeasureKind kind = 0; kind < MEASURE_KIND_COUNT; kind++) {
        for (size_t i = 0; i < trace->measures.count; i++) {
            const Measure *at = trace->measures.items[i];
            if (at->kind == kind && passed && is_further_measure(trace, at))
                return at;
            passed |= at->kind == kind && at == measure;
        }
    }
    return NULL;
}

const Measure *trace_find_measure(const Trace *trace, const char *key, Error *error)
{
    if (!key)
        return trace->ranked;
    const Measure *found = NULL;
    size_t modified = 0;
    size_t len = strlen(key);
    /* From the last, so that a counter's name gives its events and not the ranked samples. */
    for (size_t i = trace->measures.count; i-- > 0;) {
        const Measure *measure = trace->measures.items[i];
        const char *own = measure_key(measure);
        if ((!measure->samples.count && measure != trace->ranked) ||
            strncasecmp(own, key, len) != 0)
            continue;
        if (!own[len])
            return measure;
        /* perf's modifiers, as in page-faults:u, may be left out where that leaves no doubt. */
        if (measure->kind == MEASURE_COUNTER && strchr(":/", own[len]) && !modified++)
            found = measure;
    }
    if (modified == 1)
        return found;
    for (MeasureKind kind = MEASURE_ALLOC; kind < MEASURE_KIND_COUNT; kind++)
        if (strcasecmp(key, measure_key(trace_events_measure(trace, kind))) == 0)
            return trace_events_measure(trace, kind);
    Text keys = {0};
    for (const Measure *at = trace->ranked; at; at = trace_next_measure(trace, at)) {
        text_separate(&keys, ", ");
        text_printf(&keys, "%.80s", measure_key(at));
    }
    error_set(error, "it has no measure \"%.80s\"; choose one of: %.800s", key, text_str(&keys));
    text_free(&keys);
    return NULL;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return map_hash_bytes(text, strlen(text), seed);
}

uint64_t trace_fingerprint(const Trace *trace, const Measure *measure)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    uint64_t *by_stack = xcalloc(trace->stacks.nodes.count, sizeof *by_stack);
    for (size_t stack = 1; stack < trace->stacks.nodes.count; stack++)
        by_stack[stack] =
            hash_text(trace_text(trace, trace_method_of(trace, nodes[stack].version)->name),
                      by_stack[nodes[stack].caller]);
    uint64_t sum = hash_text(trace_text(trace, trace->started_utc), 0);
    FOR_EACH_SAMPLE (sample, &measure->samples) {
        struct {
            int64_t time;
            uint64_t tid;
            double weight;
        } facts = {sample.time, trace->threads.items[sample.thread].tid, sample.weight};
        sum += map_hash_bytes(&facts, sizeof facts, by_stack[sample.stack]);
    }
    free(by_stack);
    return sum;
}

const uint32_t *trace_methods_by_name(Trace *trace)
{
    if (!trace->name_order) {
        const char **names = xmalloc(trace->methods.count, sizeof *names);
        for (size_t i = 0; i < trace->methods.count; i++)
            names[i] = trace_text(trace, trace->methods.items[i].name);
        trace->name_order = sort_new_ids(trace->methods.count, sort_by_string, names);
        free(names);
    }
    return trace->name_order;
}

bool trace_method_matches(const Trace *trace, const Method *method, const char *pattern)
{
    return method_name_matches(pattern, names_slice(trace->names, method->name), method->parts) ||
           (method->is_native_aot &&
            pattern_matches(pattern, names_slice(trace->names, method->raw_name)));
}
