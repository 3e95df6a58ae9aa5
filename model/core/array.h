/* Growable arrays. A zeroed array is empty; a push may move the items. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "model/core/alloc.h"

#define ARRAY(T)                                                                                   \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count, capacity;                                                                    \
    }

typedef ARRAY(uint32_t) IdList;

static inline void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t doubled = *capacity < 4 ? 8 : *capacity * 2;
    *capacity = needed > doubled ? needed : doubled;
    return xrealloc(items, *capacity, item_size);
}

static inline size_t array_last_index(size_t count)
{
    assert(count > 0);
    return count - 1;
}

#define ARRAY_RESERVE(a, needed)                                                                   \
    ((a).items = array_grown((a).items, &(a).capacity, (needed), sizeof *(a).items))

/* The value must not refer to the array's own count or items. */
#define ARRAY_PUSH(a, ...) (ARRAY_RESERVE(a, (a).count + 1), (a).items[(a).count++] = (__VA_ARGS__))
#define ARRAY_LAST(a) ((a).items[array_last_index((a).count)])
/* For a loop over pointers. C allows no offset from NULL, even 0. */
#define ARRAY_END(array) ((array).count ? (array).items + (array).count : (array).items)
#define ARRAY_FREE(a) (free((void *)(a).items), (a).items = NULL, (a).count = (a).capacity = 0)

#define COUNT_OF(table) (sizeof(table) / sizeof((table)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
