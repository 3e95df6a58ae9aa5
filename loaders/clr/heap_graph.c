#include "loaders/clr/heap_graph.h"

#include "model/core/map.h"
#include "model/core/sort.h"

enum { PAGE_BITS = 12 };

/* A map of every object would be larger than the dump, so only pages are mapped. */
typedef struct {
    const uint64_t *addresses;
    uint32_t *order;
    IdList page_starts; /* places in the order, and its end */
    Map pages;
} Index;

static int by_value(const void *context, uint32_t a, uint32_t b)
{
    const uint64_t *values = context;
    return COMPARE(values[a], values[b]);
}

static Index index_objects(const uint64_t *addresses, size_t count)
{
    Index index = {addresses, .order = sort_new_ids(count, by_value, addresses)};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t page = addresses[index.order[i]] >> PAGE_BITS;
        if (i && page == addresses[index.order[i - 1]] >> PAGE_BITS)
            continue;
        map_put(&index.pages, page, (uint32_t)index.page_starts.count);
        ARRAY_PUSH(index.page_starts, i);
    }
    ARRAY_PUSH(index.page_starts, (uint32_t)count);
    return index;
}

static uint32_t object_at(const Index *index, uint64_t address)
{
    uint32_t page = map_get(&index->pages, address >> PAGE_BITS);
    if (page == NO_ID)
        return NO_ID;
    const uint32_t *starts = &index->page_starts.items[page];
    const uint32_t *at = &index->order[starts[0]];
    for (size_t count = starts[1] - starts[0]; count > 1; count -= count / 2)
        at += index->addresses[at[count / 2]] <= address ? count / 2 : 0;
    return index->addresses[*at] == address ? *at : NO_ID;
}

static bool add_target(const Index *index, uint64_t address, HeapDump *dump)
{
    uint32_t target = object_at(index, address);
    if (target != NO_ID)
        ARRAY_PUSH(dump->targets, target);
    return target != NO_ID || !address;
}

uint64_t heap_graph_link(const HeapAddresses *addresses, HeapDump *dump)
{
    Index index = index_objects(addresses->objects.items, addresses->objects.count);
    size_t pair_count = addresses->dependents.count;
    uint64_t *keys = xmalloc(pair_count + 1, sizeof *keys);
    for (size_t i = 0; i < pair_count; i++)
        keys[i] = object_at(&index, addresses->dependents.items[i].key);
    uint32_t *pairs = sort_new_ids(pair_count, by_value, keys);

    uint64_t dangling = 0;
    size_t next = 0;
    size_t next_pair = 0;
    ARRAY_RESERVE(dump->first_target, addresses->objects.count + 1);
    ARRAY_RESERVE(dump->targets, addresses->targets.count + pair_count);
    for (size_t object = 0; object < addresses->objects.count; object++) {
        ARRAY_PUSH(dump->first_target, (uint32_t)dump->targets.count);
        for (uint32_t i = 0; i < addresses->target_counts.items[object]; i++)
            dangling += !add_target(&index, addresses->targets.items[next++], dump);
        while (next_pair < pair_count && keys[pairs[next_pair]] == object)
            add_target(&index, addresses->dependents.items[pairs[next_pair++]].value, dump);
    }
    ARRAY_PUSH(dump->first_target, (uint32_t)dump->targets.count);
    for (size_t i = 0; i < addresses->roots.count; i++) {
        const RootAddress *root = &addresses->roots.items[i];
        uint32_t object = object_at(&index, root->address);
        if (object != NO_ID)
            ARRAY_PUSH(dump->roots, (HeapRoot){object, root->kind, root->field});
        dangling += object == NO_ID && root->address;
    }
    free(keys);
    free(pairs);
    free(index.order);
    ARRAY_FREE(index.page_starts);
    map_free(&index.pages);
    return dangling;
}

void heap_addresses_free(HeapAddresses *addresses)
{
    ARRAY_FREE(addresses->objects);
    ARRAY_FREE(addresses->targets);
    ARRAY_FREE(addresses->target_counts);
    ARRAY_FREE(addresses->roots);
    ARRAY_FREE(addresses->dependents);
}
