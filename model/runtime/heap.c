#include "model/runtime/heap.h"

const char *root_kind_name(RootKind kind)
{
    static const char *const names[] = {
        [ROOT_STATIC] = "static", [ROOT_STACK] = "stack",         [ROOT_HANDLE] = "handle",
        [ROOT_PINNED] = "pinned", [ROOT_FINALIZER] = "finalizer", [ROOT_OTHER] = "other",
    };
    return names[kind];
}

void heap_add_object(HeapDump *dump, uint32_t type, uint64_t size)
{
    uint32_t stored = (uint32_t)size;
    if (size >= LARGE_SIZE) {
        stored = LARGE_SIZE | (uint32_t)dump->large_sizes.count;
        ARRAY_PUSH(dump->large_sizes, size);
    }
    ARRAY_PUSH(dump->type_of, type);
    ARRAY_PUSH(dump->sizes, stored);
    dump->objects++;
    dump->bytes += size;
}

void heap_drop_graph(HeapDump *dump)
{
    ARRAY_FREE(dump->type_of);
    ARRAY_FREE(dump->sizes);
    ARRAY_FREE(dump->first_target);
    ARRAY_FREE(dump->targets);
    ARRAY_FREE(dump->large_sizes);
    ARRAY_FREE(dump->roots);
}

void heap_dumps_free(HeapDumps *dumps)
{
    for (size_t i = 0; i < dumps->count; i++) {
        HeapDump *dump = &dumps->items[i];
        if (dump->reach)
            dump->free_reach(dump->reach);
        heap_drop_graph(dump);
        ARRAY_FREE(dump->types);
    }
    ARRAY_FREE(*dumps);
}
