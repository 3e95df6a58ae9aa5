/* A hash map from 64-bit keys to 32-bit ids. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_ID UINT32_MAX

typedef struct {
    uint64_t key;
    uint32_t id;
    uint32_t used;
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline MapSlot *map_probe(const Map *map, uint64_t key)
{
    uint64_t hash = (key ^ key >> 32) * 0x9E3779B97F4A7C15U;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        MapSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->used || slot->key == key)
            return slot;
    }
}

/* NO_ID when absent. */
static inline uint32_t map_get(const Map *map, uint64_t key)
{
    if (!map->slots)
        return NO_ID;
    const MapSlot *slot = map_probe(map, key);
    return slot->used ? slot->id : NO_ID;
}

uint32_t *map_add_slot(Map *map, uint64_t absent_key);

/* The key's id, which is NO_ID for a new key. Valid until the next call that adds a key. */
static inline uint32_t *map_slot(Map *map, uint64_t key)
{
    MapSlot *slot = map->slots ? map_probe(map, key) : NULL;
    return slot && slot->used ? &slot->id : map_add_slot(map, key);
}

void map_put(Map *map, uint64_t key, uint32_t id);
void map_reserve(Map *map, size_t count);
void map_free(Map *map); /* leaves it empty and usable */

uint64_t map_hash_bytes(const void *bytes, size_t len, uint64_t seed);
