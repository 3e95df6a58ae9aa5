/* The heap graph that dotnet-gcdump and PerfView write. Besides objects, it has nodes that only
 * group the roots, such as [static vars]. */
#include "loaders/gcdump/gcdump.h"

#include "loaders/io/cursor.h"
#include "loaders/io/scan.h"
#include "model/core/number.h"

#define SERIALIZER_MARK "!FastSerialization.1"

enum { FIRST_VERSION = 9, LARGEST_MIB = 4095, NODES_THAT_GCDUMP_KEEPS = 10 * 1000 * 1000 };
enum { TAG_NULL = 1, TAG_BEGIN = 4, TAG_END = 6, TAG_BYTE = 8 };

typedef struct {
    Slice name;
    int32_t size;       /* of its nodes that state none */
    uint32_t heap_type; /* NO_ID until it has an object */
} NodeType;

typedef struct {
    uint32_t type;
    uint64_t size;
    uint32_t children; /* still to be read from `rest` */
    Cursor rest;
} DumpNode;

typedef struct {
    Names *names;
    ARRAY(NodeType) types;
    uint32_t root, node_count;
    Cursor places, nodes; /* a node's place among the bytes of all */
    uint32_t *object_of;  /* by node; NO_ID for one that is no object */
    bool damaged;
    HeapDump dump;
} Graph;

static bool recognise(Slice head)
{
    enum { FIRST_TYPE_BYTES = 64 };
    return slice_starts(slice_from(head, 4), SERIALIZER_MARK) &&
           slice_has(slice_until(head, FIRST_TYPE_BYTES), "GCHeapDump");
}

/* A length in characters, and then UTF-8. -1 stands for null. */
static Slice read_string(Cursor *file)
{
    uint32_t units = cursor_u32(file);
    Cursor start = *file;
    for (uint32_t i = 0; units != UINT32_MAX && i < units && !file->failed; i++) {
        uint8_t lead = cursor_u8(file);
        cursor_take(file, lead >= 0xE0 ? 2 : lead >= 0xC0);
    }
    return cursor_slice(&start, file->pos - start.pos);
}

/* An object starts with its type. Gives the type's version, and the oldest that can read it. */
static uint32_t read_opening(Cursor *file, uint32_t *oldest_reader)
{
    bool ok = cursor_u8(file) == TAG_BEGIN;
    ok &= cursor_u8(file) == TAG_BEGIN;
    ok &= cursor_u8(file) == TAG_NULL;
    uint32_t version = cursor_u32(file);
    *oldest_reader = cursor_u32(file);
    read_string(file);
    ok &= cursor_u8(file) == TAG_END;
    file->failed |= !ok;
    return version;
}

/* Signed, with its highest seven bits first. */
static int64_t read_number(Cursor *bytes)
{
    uint8_t byte = cursor_u8(bytes);
    int64_t value = (byte & 0x3F) - (byte & 0x40);
    for (int more = 0; byte & 0x80 && more < 4; more++) {
        byte = cursor_u8(bytes);
        value = value * 128 + (byte & 0x7F);
    }
    return value;
}

static DumpNode node_at(Graph *graph, uint32_t index)
{
    Cursor place = cursor_from(graph->places, (uint64_t)index * 4);
    Cursor bytes = cursor_from(graph->nodes, cursor_u32(&place));
    int64_t type_and_flag = read_number(&bytes);
    uint64_t type = (uint64_t)type_and_flag >> 1;
    bool known = type < graph->types.count;
    int64_t size = type_and_flag & 1 ? read_number(&bytes)
                   : known           ? graph->types.items[type].size
                                     : 0;
    int64_t children = read_number(&bytes);
    if (!known || bytes.failed || size < 0 || children < 0 ||
        (uint64_t)children > cursor_left(&bytes)) {
        graph->damaged = true;
        return (DumpNode){0};
    }
    return (DumpNode){(uint32_t)type, (uint64_t)size, (uint32_t)children, bytes};
}

/* NO_ID after the last. */
static uint32_t next_child(Graph *graph, uint32_t index, DumpNode *node)
{
    if (!node->children || graph->damaged)
        return NO_ID;
    node->children--;
    int64_t child = index + read_number(&node->rest);
    graph->damaged |= node->rest.failed || child < 0 || child >= graph->node_count;
    return graph->damaged ? NO_ID : (uint32_t)child;
}

/* Large objects have a type of their own for each tenfold of size: "Byte[] (Bytes > 10K)". */
static uint32_t heap_type_of(Graph *graph, Map *by_name, NodeType *type)
{
    if (type->heap_type != NO_ID)
        return type->heap_type;
    NameId name =
        names_intern(graph->names, slice_until(type->name, slice_find(type->name, " (Bytes > ")));
    uint32_t *index = map_slot(by_name, name);
    if (*index == NO_ID) {
        *index = (uint32_t)graph->dump.types.count;
        ARRAY_PUSH(graph->dump.types, (HeapType){.name = name});
    }
    return type->heap_type = *index;
}

/* Groups have no size, nor have nodes that are referred to and never defined. */
static void add_objects(Graph *graph)
{
    HeapDump *dump = &graph->dump;
    Map by_name = {0};
    uint64_t children = 0;
    for (uint32_t i = 0; i < graph->node_count && !graph->damaged; i++) {
        DumpNode node = node_at(graph, i);
        /* Each takes a byte, unless damage makes nodes share their bytes. */
        graph->damaged |= (children += node.children) > graph->nodes.size;
        graph->object_of[i] = node.size ? (uint32_t)dump->objects : NO_ID;
        if (!node.size)
            continue;
        uint32_t type = heap_type_of(graph, &by_name, &graph->types.items[node.type]);
        dump->types.items[type].count++;
        dump->types.items[type].bytes += node.size;
        dump->types.items[type].references += node.children;
        dump->references += node.children;
        heap_add_object(dump, type, node.size);
    }
    map_free(&by_name);
}

static void add_references(Graph *graph)
{
    HeapDump *dump = &graph->dump;
    for (uint32_t i = 0; i < graph->node_count && !graph->damaged; i++) {
        if (graph->object_of[i] == NO_ID)
            continue;
        ARRAY_PUSH(dump->first_target, (uint32_t)dump->targets.count);
        DumpNode node = node_at(graph, i);
        for (uint32_t child; (child = next_child(graph, i, &node)) != NO_ID;)
            if (graph->object_of[child] != NO_ID)
                ARRAY_PUSH(dump->targets, graph->object_of[child]);
    }
    ARRAY_PUSH(dump->first_target, (uint32_t)dump->targets.count);
}

/* What the objects right under a group are. `root` says it of the group above. */
static HeapRoot root_in_group(Graph *graph, Slice name, HeapRoot root)
{
    static const struct {
        const char *word;
        RootKind kind;
    } groups[] = {{"static var", ROOT_STATIC}, {"local var", ROOT_STACK},
                  {"finaliz", ROOT_FINALIZER}, {"Finaliz", ROOT_FINALIZER},
                  {"pinning", ROOT_PINNED},    {"Pinn", ROOT_PINNED},
                  {"Handle", ROOT_HANDLE},     {"handle", ROOT_HANDLE}};
    for (size_t i = COUNT_OF(groups); i-- > 0;)
        root.kind = slice_has(name, groups[i].word) ? groups[i].kind : root.kind;
    if (slice_take_prefix(&name, "[static var ") && slice_ends(name, "]"))
        root.field = names_intern(graph->names, slice_until(name, name.len - 1));
    return root;
}

static void add_roots(Graph *graph)
{
    ARRAY(HeapRoot) groups = {0}; /* whose `object` is a node */
    bool *seen = xcalloc(graph->node_count, sizeof *seen);
    ARRAY_PUSH(groups, (HeapRoot){graph->root, .kind = ROOT_OTHER});
    seen[graph->root] = true;
    for (size_t i = 0; i < groups.count && !graph->damaged; i++) {
        uint32_t index = groups.items[i].object;
        DumpNode node = node_at(graph, index);
        Slice name = graph->types.items[node.type].name;
        HeapRoot root = root_in_group(graph, name, groups.items[i]);
        /* PerfView keeps what no root reaches under a group of its own. */
        if (slice_has(name, "not reachable") || slice_has(name, "Weak"))
            continue;
        for (uint32_t child; (child = next_child(graph, index, &node)) != NO_ID;) {
            root.object = graph->object_of[child];
            if (root.object != NO_ID)
                ARRAY_PUSH(graph->dump.roots, root);
            else if (!seen[child])
                ARRAY_PUSH(groups, (HeapRoot){child, root.kind, root.field});
            seen[child] = true;
        }
    }
    free(seen);
    ARRAY_FREE(groups);
}

static bool read_layout(Graph *graph, Cursor *file, Error *error)
{
    uint32_t oldest_reader = 0;
    read_string(file);
    uint32_t version = read_opening(file, &oldest_reader);
    if (!file->failed && version < FIRST_VERSION)
        return error_set(error,
                         "version %u of .gcdump is older than clrlens reads; take the dump again "
                         "with dotnet-gcdump",
                         version);
    read_opening(file, &oldest_reader);
    if (!file->failed && oldest_reader)
        return error_set(
            error,
            "its types are named only by a PDB, as those of .NET Native are; open it in PerfView");
    cursor_u64(file); /* the sum of all sizes */
    graph->root = cursor_u32(file);
    for (uint32_t left = cursor_u32(file); left && !file->failed; left--) {
        NodeType type = {.name = read_string(file), .heap_type = NO_ID};
        type.size = (int32_t)cursor_u32(file);
        read_string(file); /* module */
        ARRAY_PUSH(graph->types, type);
    }
    graph->node_count = cursor_u32(file);
    graph->places = cursor_part(file, (uint64_t)graph->node_count * 4);
    graph->nodes = cursor_part(file, cursor_u32(file));
    cursor_take(file, (uint64_t)cursor_u32(file) * 8); /* addresses */
    return true;
}

/* Gives how many of the heap's objects each one in the graph stands for. */
static double read_ending(Cursor *file)
{
    uint8_t tag = cursor_u8(file);
    if (tag == TAG_BYTE) {
        cursor_u8(file);
        tag = cursor_u8(file);
    }
    file->failed |= tag != TAG_END;
    cursor_u8(file); /* whether it is of 64 bits, which dotnet-gcdump leaves false */
    uint32_t bits = cursor_u32(file);
    float multiplier = 0;
    memcpy(&multiplier, &bits, sizeof multiplier);
    return multiplier;
}

static bool read_graph(Graph *graph, Cursor file, Input *input, Error *error)
{
    if (!read_layout(graph, &file, error))
        return false;
    double multiplier = read_ending(&file);
    if (file.failed)
        return error_set(error, "byte %zu: the dump is cut or damaged; copy or take it again",
                         file.pos);
    graph->damaged = graph->root >= graph->node_count || !graph->types.count;
    graph->object_of = xmalloc(graph->node_count, sizeof *graph->object_of);
    add_objects(graph);
    add_references(graph);
    if (!graph->damaged)
        add_roots(graph);
    if (graph->damaged)
        return error_set(error, "the dump's graph is damaged; copy or take it again");
    HeapDump *dump = &graph->dump;
    if (multiplier > 1)
        dump->gap = arena_printf(
            &input->arena, "PerfView kept only 1 of every %s objects; raise its /MaxDumpCountK",
            show_ratio(multiplier).text);
    else if (graph->node_count >= NODES_THAT_GCDUMP_KEEPS)
        dump->gap = "dotnet-gcdump stops at 10 million objects";
    else if (!dump->roots.count)
        dump->gap = "it has no roots";
    if (dump->gap)
        heap_drop_graph(dump);
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    Input *input = loading->input;
    Trace *trace = input->trace = trace_new(loading->names);
    input->format_detail = "GC dump";
    Graph graph = {.names = loading->names, .dump.process = trace_process(trace, 0)};
    Slice bytes;
    bool ok = source_take_all(loading->source, LARGEST_MIB, &bytes, error) &&
              read_graph(&graph, cursor_at(bytes, 0), input, error);
    ARRAY_PUSH(trace->heap_dumps, graph.dump);
    ARRAY_FREE(graph.types);
    free(graph.object_of);
    return ok;
}

const Format gcdump_format = {"gcdump", recognise, load};
