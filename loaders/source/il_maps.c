/* The runtime's maps from native code to IL, each joined to its code version. */
#include "loaders/clr/method_events.h"

/* The runtime cuts a map at this length, to fit it in an event. */
enum { MOST_ENTRIES = 7000 };

typedef struct {
    int64_t time;
    uint32_t map;     /* of the trace's */
    uint32_t earlier; /* the last one with the same ids, which are reused after an unload */
} MapEvent;

typedef struct {
    ARRAY(MapEvent) maps;
    Map last_by_code;
} IlMapEvents;

static uint64_t code_key(uint32_t process, uint64_t method_id, uint64_t code_id)
{
    const uint64_t ids[] = {method_id, code_id};
    return map_hash_bytes(ids, sizeof ids, process);
}

static void read_map(void *state, const RuntimeEvent *event, Cursor *payload)
{
    IlMapEvents *events = state;
    CodeDetails *details = &event->trace->details;
    uint64_t method_id = cursor_u64(payload);
    uint64_t code_id = cursor_u64(payload);
    bool is_cold = cursor_u8(payload);
    size_t count = cursor_u16(payload);
    Cursor il_offsets = cursor_part(payload, 4 * count);
    Cursor native_offsets = cursor_part(payload, 4 * count);
    Cursor rest = *payload;
    cursor_u16(&rest); /* the runtime's instance */
    /* IL that a profiler or hot reload has replaced is not what the PDB describes. */
    if (payload->failed || is_cold || !count || cursor_u64(&rest))
        return;
    IlMapEntry *entries = arena_alloc(&details->arena, count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = (IlMapEntry){cursor_u32(&native_offsets), cursor_u32(&il_offsets)};
    if (count >= MOST_ENTRIES)
        entries[count - 1].il_offset = IL_NONE;
    uint32_t *last = map_slot(&events->last_by_code, code_key(event->process, method_id, code_id));
    ARRAY_PUSH(events->maps, (MapEvent){event->time, (uint32_t)details->il_maps.count, *last});
    *last = (uint32_t)events->maps.count - 1;
    ARRAY_PUSH(details->il_maps, (IlMap){entries, count});
}

static uint64_t distance(int64_t a, int64_t b)
{
    return (uint64_t)MAX(a, b) - (uint64_t)MIN(a, b);
}

static const MapEvent *nearest_map(const IlMapEvents *events, const MethodRecord *record)
{
    enum { MOST_REUSES = 256 };
    const MapEvent *nearest = NULL;
    uint32_t at = map_get(&events->last_by_code,
                          code_key(record->process, record->method_id, record->code_id));
    for (int left = MOST_REUSES; at != NO_ID; at = events->maps.items[at].earlier) {
        const MapEvent *map = &events->maps.items[at];
        if (!left--)
            return NULL;
        if (!nearest || distance(map->time, record->time) < distance(nearest->time, record->time))
            nearest = map;
    }
    return nearest;
}

/* Ids of unloaded code may be another method's by rundown, whose map must not serve both. */
static void join_maps(void *state, const Decoded *decoded)
{
    IlMapEvents *events = state;
    Trace *trace = decoded->trace;
    Map version_by_map = {0};
    for (size_t i = decoded->methods->methods.count; events->maps.count && i-- > 0;) {
        const MethodRecord *record = &decoded->methods->methods.items[i];
        bool has_code = (record->kind == RECORD_LOAD || record->kind == RECORD_RUNDOWN) &&
                        record->flags & METHOD_FLAG_JITTED;
        const MapEvent *map = has_code ? nearest_map(events, record) : NULL;
        VersionId version =
            map ? stack_resolver_code(decoded->stacks, record->process, record->start, record->time)
                : NO_ID;
        if (version == NO_ID || trace->versions.items[version].start != record->start)
            continue;
        uint32_t *owner = map_slot(&version_by_map, map->map);
        if (*owner == NO_ID) {
            *owner = version;
            map_put(&trace->details.il_map_by_version, version, map->map);
        }
    }
    map_free(&version_by_map);
    map_free(&events->last_by_code);
    ARRAY_FREE(events->maps);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, 190, .read = read_map},
    {RUNDOWN_PROVIDER, 149, .read = read_map},
    {RUNDOWN_PROVIDER, 150, .read = read_map},
};

const EventDecoder il_map_decoder = {DECODER_ROWS(rows), sizeof(IlMapEvents), join_maps};
