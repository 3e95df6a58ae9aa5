#include "model/core/map.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/core/huge_pages.h"

enum { SMALL_CAPACITY = 1024 };

static void grow(Map *map, size_t capacity)
{
    Map old = *map;
    map->capacity = capacity;
    /* Written at once: a page that is first read and then written faults twice. */
    size_t bytes = capacity * sizeof *map->slots;
    map->slots = memset(huge_pages_alloc(bytes), 0, bytes);
    for (size_t i = 0; old.slots && i < old.capacity; i++)
        if (old.slots[i].used)
            *map_probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

/* A small map is kept sparse: it is cheap, and a lookup seldom needs a second probe. */
static size_t room_in(size_t capacity)
{
    return capacity <= SMALL_CAPACITY ? capacity / 8 : capacity / 3 * 2;
}

void map_reserve(Map *map, size_t count)
{
    size_t capacity = map->slots ? map->capacity : 16;
    while (room_in(capacity) < count)
        capacity *= 2;
    if (!map->slots || capacity > map->capacity)
        grow(map, capacity);
}

uint32_t *map_add_slot(Map *map, uint64_t absent_key)
{
    if (!map->slots || map->count >= room_in(map->capacity))
        map_reserve(map, map->count + 1);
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
