#include "loaders/nettrace/universal.h"

#include "loaders/clr/frame_names.h"
#include "loaders/io/json.h"
#include "loaders/io/scan.h"
#include "model/method/identity.h"
#include "model/native/frames.h"

/* The recorder lets a kernel symbol reach to the next one that it can read, or else to the end of
 * memory. Without root it reads every address as 0, so that one symbol spans them all. */
enum { LARGEST_FUNCTION = 64 << 20 };

typedef struct {
    Trace *trace;
    const UniversalEvents *events;
    CodeMap *layer;
    Map mapping_by_id, version_by_start;
    /* Managed methods by process and path, each with the one that had that key before it. */
    Map method_by_path;
    IdList namesakes;
    Text path;
} Namer;

static Slice read_string(Cursor *payload)
{
    return cursor_slice(payload, cursor_u16(payload));
}

static void read_process(void *events, const RuntimeEvent *event, Cursor *payload)
{
    Trace *trace = event->trace;
    cursor_varint(payload); /* its id in its namespace */
    trace->processes.items[event->process].name = names_intern(trace->names, read_string(payload));
}

static UniversalRange read_range(const RuntimeEvent *event, Cursor *payload)
{
    UniversalRange range = {event->time, cursor_varint(payload), .process = event->process};
    range.start = cursor_varint(payload);
    range.end = cursor_varint(payload);
    range.end += range.end < UINT64_MAX; /* recorded as the last byte */
    return range;
}

static void read_mapping(void *state, const RuntimeEvent *event, Cursor *payload)
{
    UniversalEvents *events = state;
    UniversalRange range = read_range(event, payload);
    range.file_offset = cursor_varint(payload);
    Slice path = read_string(payload);
    path = slice_until(path, slice_find(path, " (deleted)"));
    Slice file = slice_file_name(path);
    Cursor rest = *payload;
    range.metadata = cursor_varint(&rest);
    range.path = names_intern(event->trace->names, path);
    range.name = names_intern(event->trace->names, frame_module_of_path(file));
    range.is_assembly = frame_module_of_path(file).len < file.len;
    if (!payload->failed)
        ARRAY_PUSH(events->mappings, range);
}

static void read_metadata(void *state, const RuntimeEvent *event, Cursor *payload)
{
    UniversalEvents *events = state;
    uint64_t id = cursor_varint(payload);
    Source source = source_from_bytes(read_string(payload));
    JsonDocument document;
    if (json_read(&source, &document, &(Error){""})) {
        const char *build_id = json_text(document.root, "build_id");
        ElfMetadata elf = {names_intern(event->trace->names, slice_of(build_id)),
                           strtoull(json_text(document.root, "p_vaddr"), NULL, 16) -
                               strtoull(json_text(document.root, "p_offset"), NULL, 16),
                           json_member(document.root, "has_runtime") != NULL};
        /* Without those two, where a file's code lies is a guess. */
        if (*build_id && json_member(document.root, "p_vaddr") &&
            !build_id[strspn(build_id, "0123456789abcdef")]) {
            map_put(&events->elf_file_by_id, id, (uint32_t)events->elf_files.count);
            ARRAY_PUSH(events->elf_files, elf);
        }
        json_free(&document);
    }
    source_close(&source);
}

static void read_symbol(void *state, const RuntimeEvent *event, Cursor *payload)
{
    UniversalEvents *events = state;
    cursor_varint(payload); /* its own id, before its mapping's */
    UniversalRange range = read_range(event, payload);
    range.name = names_intern(event->trace->names, read_string(payload));
    if (!payload->failed && range.end - range.start <= LARGEST_FUNCTION)
        ARRAY_PUSH(events->symbols, range);
}

static const DecoderRow rows[] = {
    {"Universal.System", .name = "ExistingProcess", .read = read_process},
    {"Universal.System", .name = "ProcessCreate", .read = read_process},
    {"Universal.System", .name = "ProcessMapping", .read = read_mapping},
    {"Universal.System", .name = "ProcessMappingMetadata", .read = read_metadata},
    {"Universal.System", .name = "ProcessSymbol", .read = read_symbol},
};

const EventDecoder universal_decoder = {DECODER_ROWS(rows)};

static void add_range(CodeMap *map, const UniversalRange *range, VersionId version)
{
    ARRAY_PUSH(*map, (CodeRange){.process = range->process,
                                 .version = version,
                                 .start = range->start,
                                 .end = range->end,
                                 .from = range->time,
                                 .until = TIME_NEVER,
                                 .from_is_hint = true});
}

/* Ids and addresses are a process's own. */
static uint64_t key_in(uint32_t process, uint64_t value)
{
    return map_hash_bytes(&value, sizeof value, process);
}

static uint64_t path_key(Namer *namer, const Method *method)
{
    text_clear(&namer->path);
    method_identity_path(&namer->path, names_slice(namer->trace->names, method->name));
    return map_hash_bytes(text_str(&namer->path), namer->path.len, method->process);
}

static void index_new_methods(Namer *namer)
{
    for (MethodId id = (MethodId)namer->namesakes.count; id < namer->trace->methods.count; id++) {
        const Method *method = &namer->trace->methods.items[id];
        ARRAY_PUSH(namer->namesakes, NO_ID);
        if (method->kind != METHOD_MANAGED)
            continue;
        uint32_t *last = map_slot(&namer->method_by_path, path_key(namer, method));
        namer->namesakes.items[id] = *last;
        *last = id;
    }
}

/* An R2R image also holds the instantiations that it needs of others' generic types, and a
 * composite image holds many assemblies. */
static bool may_be_of_any_assembly(const Trace *trace, const Method *method)
{
    return slice_has(slice_until(names_slice(trace->names, method->name), method->parts.member),
                     "<") ||
           slice_ends(names_slice(trace->names, method->module), ".r2r");
}

/* The one indexed method that fits best; NO_ID when there is none, or several. */
static MethodId known_method(Namer *namer, const Method *wanted, bool by_image)
{
    const Trace *trace = namer->trace;
    bool any_module = by_image && may_be_of_any_assembly(trace, wanted);
    MethodId found = NO_ID;
    Identity best = IDENTITY_OTHER;
    for (MethodId id = map_get(&namer->method_by_path, path_key(namer, wanted)); id != NO_ID;
         id = namer->namesakes.items[id]) {
        const Method *known = &trace->methods.items[id];
        if (known->process != wanted->process ||
            (known->module && known->module != wanted->module && !any_module))
            continue;
        Identity identity = method_identity(names_slice(trace->names, known->name),
                                            names_slice(trace->names, wanted->name));
        if (identity && identity >= best)
            found = identity > best ? id : NO_ID;
        best = MAX(best, identity);
    }
    return found;
}

static const UniversalRange *mapping_of(const Namer *namer, const UniversalRange *symbol)
{
    uint32_t index = map_get(&namer->mapping_by_id, key_in(symbol->process, symbol->mapping));
    return index == NO_ID ? NULL : &namer->events->mappings.items[index];
}

static VersionId frame_of(Namer *namer, const UniversalRange *symbol, const UniversalRange *mapping)
{
    Trace *trace = namer->trace;
    Slice name = names_slice(trace->names, symbol->name);
    CodeKind kind = CODE_UNKNOWN;
    Method method = method_of_symbol(trace, name, mapping ? mapping->name : 0, &kind);
    bool from_r2rmap = kind == CODE_NATIVE && mapping && mapping->is_assembly &&
                       method_of_r2rmap_symbol(trace, names_slice(trace->names, symbol->name),
                                               mapping->name, &method);
    kind = from_r2rmap ? CODE_R2R : kind;
    method.process = symbol->process;
    MethodId known =
        method.kind == METHOD_MANAGED ? known_method(namer, &method, from_r2rmap) : NO_ID;
    return known == NO_ID ? trace_named_frame(trace, method, kind)
                          : trace_named_version(trace, known, kind);
}

static void add_symbols(Namer *namer, bool in_assemblies)
{
    Trace *trace = namer->trace;
    index_new_methods(namer);
    for (size_t i = 0; i < namer->events->symbols.count; i++) {
        const UniversalRange *symbol = &namer->events->symbols.items[i];
        const UniversalRange *mapping = mapping_of(namer, symbol);
        if ((mapping && mapping->is_assembly) != in_assemblies)
            continue;
        VersionId id = map_get(&namer->version_by_start, key_in(symbol->process, symbol->start));
        if (id == NO_ID)
            id = frame_of(namer, symbol, mapping);
        CodeVersion *version = &trace->versions.items[id];
        if (!version->size && symbol->end > symbol->start) {
            version->start = symbol->start;
            version->size = (uint32_t)(symbol->end - symbol->start);
        }
        add_range(namer->layer, symbol, id);
    }
}

/* Our sampler wrote down every name that a library has, so none is missing. */
static VersionId nameless_frame(const UniversalEvents *events, Trace *trace,
                                const UniversalRange *mapping)
{
    uint32_t elf = map_get(&events->elf_file_by_id, mapping->metadata);
    if (elf != NO_ID && events->elf_files.items[elf].has_runtime)
        return trace_stripped_frame(trace, mapping->process,
                                    names_intern(trace->names, slice_of(LINKED_RUNTIME)));
    Slice file = names_slice(trace->names, mapping->name);
    bool is_library =
        slice_ends(file, ".so") || slice_has(file, ".so.") || slice_is(file, "[vdso]");
    return trace->own_sampler && is_library
               ? trace_stripped_frame(trace, mapping->process, mapping->name)
               : trace_unresolved_frame(trace, mapping->process, mapping->name);
}

static void add_elf_image(const UniversalEvents *events, const UniversalRange *mapping,
                          Trace *trace, AddressSpace *space)
{
    uint32_t id = map_get(&events->elf_file_by_id, mapping->metadata);
    if (id == NO_ID)
        return;
    const ElfMetadata *elf = &events->elf_files.items[id];
    uint64_t base = mapping->start - mapping->file_offset - elf->shift;
    if (base > mapping->start || mapping->end - base > UINT32_MAX)
        return;
    NativeImage image = {mapping->name, mapping->path, base, (uint32_t)(mapping->end - base),
                         .build_id = elf->build_id};
    add_range(&space->elf_images, mapping, native_add_image(trace, image));
}

void universal_publish(const UniversalEvents *events, Trace *trace, AddressSpace *space)
{
    Namer namer = {trace, events, .layer = &space->layers[LAYER_SYMBOLS]};
    for (uint32_t i = 0; i < events->mappings.count; i++) {
        const UniversalRange *mapping = &events->mappings.items[i];
        map_put(&namer.mapping_by_id, key_in(mapping->process, mapping->mapping), i);
        add_range(&space->layers[LAYER_IMAGES], mapping, nameless_frame(events, trace, mapping));
        add_elf_image(events, mapping, trace, space);
    }
    if (events->symbols.count) {
        /* Runtime events may have told of the same code, with or without its size. */
        for (VersionId id = 0; id < trace->versions.count; id++)
            if (trace->versions.items[id].start)
                map_put(
                    &namer.version_by_start,
                    key_in(trace_method_of(trace, id)->process, trace->versions.items[id].start),
                    id);
        /* An r2rmap says least of a method, so its names join those of the others. */
        add_symbols(&namer, false);
        add_symbols(&namer, true);
    }
    code_map_seal(&space->layers[LAYER_IMAGES]);
    code_map_seal(&space->elf_images);
    code_map_seal(&space->layers[LAYER_SYMBOLS]);
    map_free(&namer.mapping_by_id);
    map_free(&namer.version_by_start);
    map_free(&namer.method_by_path);
    ARRAY_FREE(namer.namesakes);
    text_free(&namer.path);
}

void universal_free(UniversalEvents *events)
{
    ARRAY_FREE(events->mappings);
    ARRAY_FREE(events->symbols);
    ARRAY_FREE(events->elf_files);
    map_free(&events->elf_file_by_id);
}
