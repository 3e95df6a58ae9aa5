#include "loaders/nettrace/universal.h"

#include "loaders/clr/frame_names.h"

UniversalKind universal_kind_named(const char *event_name)
{
    Slice name = slice_of(event_name);
    if (slice_is(name, "ExistingProcess") || slice_is(name, "ProcessCreate"))
        return UNIVERSAL_PROCESS;
    if (slice_is(name, "ProcessMapping"))
        return UNIVERSAL_MAPPING;
    return slice_is(name, "ProcessSymbol") ? UNIVERSAL_SYMBOL : UNIVERSAL_NONE;
}

static Slice read_string(Cursor *payload)
{
    return cursor_slice(payload, cursor_u16(payload));
}

bool universal_add(UniversalEvents *events, Trace *trace, UniversalKind kind, uint32_t process,
                   int64_t time, Cursor payload)
{
    UniversalRange range = {.time = time, .process = process, .mapping = cursor_varint(&payload)};
    if (kind == UNIVERSAL_PROCESS) {
        trace->processes.items[process].name = names_intern(trace->names, read_string(&payload));
        return !payload.failed;
    }
    if (kind == UNIVERSAL_SYMBOL)
        range.mapping = cursor_varint(&payload);
    range.start = cursor_varint(&payload);
    range.end = cursor_varint(&payload);
    range.end += range.end < UINT64_MAX; /* recorded as the last byte */
    if (kind == UNIVERSAL_MAPPING)
        cursor_varint(&payload); /* file offset */
    Slice name = read_string(&payload);
    if (payload.failed)
        return false;
    range.name =
        names_intern(trace->names, kind == UNIVERSAL_MAPPING ? module_name_of_path(name) : name);
    if (kind == UNIVERSAL_MAPPING)
        ARRAY_PUSH(events->mappings, range);
    else
        ARRAY_PUSH(events->symbols, range);
    return true;
}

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

void universal_publish(const UniversalEvents *events, Trace *trace, AddressSpace *space)
{
    Map image_by_mapping = {0};
    for (size_t i = 0; i < events->mappings.count; i++) {
        const UniversalRange *mapping = &events->mappings.items[i];
        map_put(&image_by_mapping, mapping->mapping, mapping->name);
        add_range(&space->layers[LAYER_IMAGES], mapping,
                  trace_unresolved_frame(trace, mapping->process, mapping->name));
    }
    /* Runtime events may have told of the same code, with or without its size. */
    Map version_by_start = {0};
    for (size_t id = 0; events->symbols.count && id < trace->versions.count; id++)
        if (trace->versions.items[id].start)
            map_put(&version_by_start, trace->versions.items[id].start, (VersionId)id);

    for (size_t i = 0; i < events->symbols.count; i++) {
        const UniversalRange *symbol = &events->symbols.items[i];
        VersionId id = map_get(&version_by_start, symbol->start);
        if (id == NO_ID || trace_method_of(trace, id)->process != symbol->process) {
            NameId image = map_get(&image_by_mapping, symbol->mapping);
            id = frame_of_symbol(trace, symbol->process, names_slice(trace->names, symbol->name),
                                 image == NO_ID ? 0 : image);
        }
        CodeVersion *version = &trace->versions.items[id];
        if (!version->size && symbol->end > symbol->start) {
            version->start = symbol->start;
            version->size = (uint32_t)MIN(symbol->end - symbol->start, UINT32_MAX);
        }
        add_range(&space->layers[LAYER_SYMBOLS], symbol, id);
    }
    code_map_seal(&space->layers[LAYER_IMAGES]);
    code_map_seal(&space->layers[LAYER_SYMBOLS]);
    map_free(&image_by_mapping);
    map_free(&version_by_start);
}

void universal_free(UniversalEvents *events)
{
    ARRAY_FREE(events->mappings);
    ARRAY_FREE(events->symbols);
}
