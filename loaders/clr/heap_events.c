/* The events in which the runtime dumps its heap. */
#include <inttypes.h>

#include "loaders/clr/decoder.h"
#include "loaders/clr/heap_graph.h"

enum {
    GC_END = 2,
    BULK_TYPE = 15,
    BULK_ROOT_EDGE,
    BULK_DEPENDENT_EDGE,
    BULK_NODE,
    BULK_EDGE,
    BULK_STATIC = 38,
};

enum { FLAG_PINNING = 1, FLAG_WEAK = 2, MOST_ITEMS = INT32_MAX };

/* A dump whose types have no names yet, since those may follow it. */
typedef struct {
    HeapDump dump;
    ARRAY(uint64_t) type_ids;
    bool dangles;
} HeapWalk;

/* What only the dump that is being read needs. */
typedef struct {
    bool started, skips, damaged, too_large;
    int64_t last_time;
    uint32_t next_index[BULK_EDGE - BULK_ROOT_EDGE + 1];
    Map type_by_id;
    HeapAddresses addresses;
    HeapWalk walk;
} HeapEventState;

typedef struct {
    int64_t last_gc_end;
    Text type_events; /* each after its size; decoded only if there is a dump */
    HeapEventState reading;
    ARRAY(HeapWalk) walks;
} ProcessHeap;

typedef ARRAY(ProcessHeap) ProcessHeaps;

static const char *gap_of(const HeapEventState *reading, bool ended)
{
    if (reading->too_large)
        return "it has over two billion objects or references";
    if (reading->damaged)
        return "some of its events are damaged";
    if (reading->skips)
        return "the runtime dropped some of its events";
    if (!ended)
        return "the trace lacks the end of its collection";
    if (reading->walk.dump.references != reading->addresses.targets.count)
        return "its objects and its references do not add up";
    return reading->addresses.roots.count ? NULL : "it has no roots";
}

static void end_dump(ProcessHeap *heap)
{
    HeapEventState *reading = &heap->reading;
    HeapWalk *walk = &reading->walk;
    walk->dump.gap = gap_of(reading, heap->last_gc_end >= reading->last_time);
    if (!walk->dump.gap)
        walk->dangles = heap_graph_link(&reading->addresses, &walk->dump) > 0;
    /* Roots alone are no dump, unless the objects that should follow were lost. */
    if (walk->dump.objects || reading->addresses.targets.count ||
        (reading->started && heap->last_gc_end < reading->last_time)) {
        ARRAY_PUSH(heap->walks, *walk);
    } else {
        heap_drop_graph(&walk->dump);
    }
    map_free(&reading->type_by_id);
    heap_addresses_free(&reading->addresses);
    *reading = (HeapEventState){0};
}

static void read_node(HeapEventState *reading, Cursor *payload, unsigned pointer_size)
{
    uint64_t address = cursor_uint(payload, pointer_size);
    uint64_t size = cursor_u64(payload);
    uint64_t type_id = cursor_u64(payload);
    uint64_t references = cursor_u64(payload);
    HeapDump *dump = &reading->walk.dump;
    reading->too_large |= dump->objects >= MOST_ITEMS || references > MOST_ITEMS - dump->references;
    if (payload->failed || reading->too_large)
        return;
    uint32_t *index = map_slot(&reading->type_by_id, type_id);
    if (*index == NO_ID) {
        *index = (uint32_t)dump->types.count;
        ARRAY_PUSH(dump->types, (HeapType){0});
        ARRAY_PUSH(reading->walk.type_ids, type_id);
    }
    HeapType *type = &dump->types.items[*index];
    type->count++;
    type->bytes += size;
    type->references += references;
    dump->references += references;
    heap_add_object(dump, *index, size);
    ARRAY_PUSH(reading->addresses.objects, address);
    ARRAY_PUSH(reading->addresses.target_counts, (uint32_t)references);
}

static void read_root(HeapAddresses *addresses, Cursor *payload, unsigned pointer_size)
{
    static const RootKind kinds[] = {ROOT_STACK, ROOT_FINALIZER, ROOT_HANDLE};
    RootAddress root = {.address = cursor_uint(payload, pointer_size)};
    uint8_t kind = cursor_u8(payload);
    uint32_t flags = cursor_u32(payload);
    cursor_take(payload, pointer_size); /* root id */
    root.kind = kind < COUNT_OF(kinds) ? kinds[kind] : ROOT_OTHER;
    if (root.kind == ROOT_HANDLE && flags & FLAG_PINNING)
        root.kind = ROOT_PINNED;
    if (!(flags & FLAG_WEAK))
        ARRAY_PUSH(addresses->roots, root);
}

static void read_static(HeapAddresses *addresses, Cursor *payload, Names *names)
{
    cursor_u64(payload); /* root id */
    uint64_t address = cursor_u64(payload);
    cursor_take(payload, 8 + 4); /* type, flags */
    ARRAY_PUSH(addresses->roots,
               (RootAddress){address, ROOT_STATIC, cursor_utf16_name(payload, names)});
}

static void read_item(HeapEventState *reading, const RuntimeEvent *event, Cursor *payload)
{
    HeapAddresses *addresses = &reading->addresses;
    unsigned pointer_size = event->pointer_size;
    uint32_t id = event->type->id;
    if (id == BULK_NODE) {
        read_node(reading, payload, pointer_size);
    } else if (id == BULK_EDGE) {
        ARRAY_PUSH(addresses->targets, cursor_uint(payload, pointer_size));
        cursor_u32(payload); /* a field id, which is always 0 */
    } else if (id == BULK_ROOT_EDGE) {
        read_root(addresses, payload, pointer_size);
    } else if (id == BULK_STATIC) {
        read_static(addresses, payload, event->trace->names);
    } else {
        DependentPair pair = {.key = cursor_uint(payload, pointer_size)};
        pair.value = cursor_uint(payload, pointer_size);
        cursor_take(payload, pointer_size); /* root id */
        ARRAY_PUSH(addresses->dependents, pair);
    }
}

static ProcessHeap *heap_of(ProcessHeaps *heaps, const RuntimeEvent *event)
{
    while (heaps->count <= event->process)
        ARRAY_PUSH(*heaps, (ProcessHeap){.last_gc_end = INT64_MIN});
    return &heaps->items[event->process];
}

static void read_bulk(void *heaps, const RuntimeEvent *event, Cursor *payload)
{
    ProcessHeap *heap = heap_of(heaps, event);
    HeapEventState *reading = &heap->reading;
    bool is_indexed = event->type->id != BULK_STATIC;
    uint32_t *next_index = &reading->next_index[is_indexed ? event->type->id - BULK_ROOT_EDGE : 0];
    uint32_t index = is_indexed ? cursor_u32(payload) : 0;
    uint32_t count = cursor_u32(payload);
    cursor_take(payload, is_indexed ? 2 : 8 + 2); /* a static's domain; instance */

    bool collected = heap->last_gc_end >= reading->last_time && heap->last_gc_end < event->time;
    if (reading->started && (collected || (is_indexed && !payload->failed && index < *next_index)))
        end_dump(heap);
    if (!reading->started)
        reading->walk.dump = (HeapDump){.process = event->process, .time = event->time};
    reading->started = true;
    reading->last_time = event->time;
    if (is_indexed) {
        reading->skips |= index != *next_index;
        *next_index = index + 1;
    }
    for (; count && !payload->failed; count--)
        read_item(reading, event, payload);
    reading->damaged |= payload->failed;
}

static void read_gc_end(void *heaps, const RuntimeEvent *event, Cursor *payload)
{
    ProcessHeap *heap = heap_of(heaps, event);
    heap->last_gc_end = MAX(heap->last_gc_end, event->time);
}

static void keep_types(void *heaps, const RuntimeEvent *event, Cursor *payload)
{
    Text *kept = &heap_of(heaps, event)->type_events;
    const char size[] = {(char)payload->size, (char)(payload->size >> 8),
                         (char)(payload->size >> 16), (char)(payload->size >> 24)};
    text_append(kept, size, sizeof size);
    text_add_slice(kept, cursor_slice(payload, payload->size));
}

static Map read_type_names(const Text *type_events, Names *names)
{
    Map name_by_id = {0};
    Text name = {0};
    for (Cursor all = cursor_on(type_events->data, type_events->len); cursor_left(&all);) {
        Cursor event = cursor_part(&all, cursor_u32(&all));
        uint32_t count = cursor_u32(&event);
        cursor_u16(&event); /* instance */
        for (; count && !event.failed; count--) {
            uint64_t id = cursor_u64(&event);
            cursor_take(&event, 8 + 4 + 4 + 1); /* module, token, flags, element type */
            text_clear(&name);
            cursor_utf16(&event, &name);
            cursor_take(&event, (uint64_t)cursor_u32(&event) * 8); /* type arguments */
            if (!event.failed && name.len)
                map_put(&name_by_id, id, names_intern(names, text_slice(&name)));
        }
    }
    text_free(&name);
    return name_by_id;
}

/* In NativeAOT a type's id is the address of its symbol, which stays the same from run to run only
 * as an offset in the image. Types that were made at run time lie outside it. */
static void spell_nameless(Text *out, const Process *process, uint64_t id)
{
    if (process->runtime == RUNTIME_NATIVE_AOT && id - process->aot.base <= INT32_MAX)
        text_printf(out, NAMELESS_TYPE "%" PRIx64 " in the image]", id - process->aot.base);
    else
        text_printf(out, NAMELESS_TYPE "%" PRIx64 "]", id);
}

/* Names the types, and merges those that share a name. */
static void name_types(HeapWalk *walk, const Map *name_by_id, Trace *trace)
{
    HeapDump *dump = &walk->dump;
    uint32_t *merged = xmalloc(dump->types.count + 1, sizeof *merged);
    Map by_name = {0};
    Text text = {0};
    for (size_t i = 0; i < dump->types.count; i++) {
        HeapType type = dump->types.items[i];
        NameId name = map_get(name_by_id, walk->type_ids.items[i]);
        if (name == NO_ID) {
            text_clear(&text);
            spell_nameless(&text, &trace->processes.items[dump->process], walk->type_ids.items[i]);
            name = names_intern(trace->names, text_slice(&text));
            dump->unnamed += type.count;
        }
        uint32_t *index = map_slot(&by_name, name);
        if (*index == NO_ID) {
            *index = (uint32_t)by_name.count - 1;
            dump->types.items[*index] = (HeapType){.name = name};
        }
        merged[i] = *index;
        dump->types.items[*index].count += type.count;
        dump->types.items[*index].bytes += type.bytes;
        dump->types.items[*index].references += type.references;
    }
    dump->types.count = by_name.count;
    for (size_t i = 0; i < dump->type_of.count; i++)
        dump->type_of.items[i] = merged[dump->type_of.items[i]];
    free(merged);
    map_free(&by_name);
    text_free(&text);
}

static void publish(ProcessHeap *heap, Trace *trace, bool trace_lost_events)
{
    end_dump(heap);
    Map name_by_id =
        heap->walks.count ? read_type_names(&heap->type_events, trace->names) : (Map){0};
    for (size_t i = 0; i < heap->walks.count; i++) {
        HeapWalk *walk = &heap->walks.items[i];
        /* No index shows the loss of the last events. A whole dump may refer to objects that
         * it does not list, so that proves no loss by itself. */
        if (!walk->dump.gap && walk->dangles && trace_lost_events)
            walk->dump.gap = "the trace lost events, and some references lead to no object";
        if (walk->dump.gap)
            heap_drop_graph(&walk->dump);
        name_types(walk, &name_by_id, trace);
        ARRAY_FREE(walk->type_ids);
        ARRAY_PUSH(trace->heap_dumps, walk->dump);
    }
    map_free(&name_by_id);
}

static void finish(void *state, const Decoded *decoded)
{
    ProcessHeaps *heaps = state;
    const Quality *quality = &decoded->loading->input->quality;
    for (size_t i = 0; i < heaps->count; i++) {
        publish(&heaps->items[i], decoded->trace, quality->lost_events || quality->lost_at_start);
        text_free(&heaps->items[i].type_events);
        ARRAY_FREE(heaps->items[i].walks);
    }
    ARRAY_FREE(*heaps);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, GC_END, .read = read_gc_end},
    {RUNTIME_PROVIDER, BULK_TYPE, .read = keep_types},
    {RUNTIME_PROVIDER, BULK_ROOT_EDGE, .read = read_bulk},
    {RUNTIME_PROVIDER, BULK_DEPENDENT_EDGE, .read = read_bulk},
    {RUNTIME_PROVIDER, BULK_NODE, .read = read_bulk},
    {RUNTIME_PROVIDER, BULK_EDGE, .read = read_bulk},
    {RUNTIME_PROVIDER, BULK_STATIC, .read = read_bulk},
};

const EventDecoder heap_decoder = {DECODER_ROWS(rows), sizeof(ProcessHeaps), finish};
