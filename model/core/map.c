#include "model/core/map.h"

#include <assert.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/core/alloc.h"

enum { SMALL_CAPACITY = 1024 };

static void grow(Map *map)
{
    Map old = *map;
    map->capacity = old.slots ? old.capacity * 2 : 16;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; old.slots && i < old.capacity; i++)
        if (old.slots[i].used)
            *map_probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t *map_add_slot(Map *map, uint64_t absent_key)
{
    /* A small map is kept sparse: it is cheap, and a lookup seldom needs a second probe. */
    size_t room = map->capacity <= SMALL_CAPACITY ? map->capacity / 8 : map->capacity / 3 * 2;
    if (!map->slots || map->count >= room)
        grow(map);
    MapSlot *slot = map_probe(map, absent_key);
    assert(!slot->used);
    *slot = (MapSlot){.key = absent_key, .id = NO_ID, .used = 1};
    map->count++;
    assert(map->count < map->capacity); /* a probe ends at a free slot */
    return &slot->id;
}

void map_put(Map *map, uint64_t key, uint32_t id)
{
    *map_slot(map, key) = id;
}

void map_free(Map *map)
{
    free(map->slots);
    *map = (Map){0};
}

uint64_t map_hash_bytes(const void *bytes, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, len, seed);
}
