#include "model/core/sort.h"

#include <stdlib.h>
#include <string.h>

#include "model/core/alloc.h"

static void merge_sort(uint32_t *ids, size_t count, uint32_t *spare, IdOrder order,
                       const void *context)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(ids, half, spare, order, context);
    merge_sort(ids + half, count - half, spare, order, context);
    if (order(context, ids[half - 1], ids[half]) <= 0)
        return;
    memcpy(spare, ids, half * sizeof *ids);
    size_t left = 0;
    size_t right = half;
    for (size_t out = 0; left < half; out++) {
        if (right < count && order(context, spare[left], ids[right]) > 0)
            ids[out] = ids[right++];
        else
            ids[out] = spare[left++];
    }
}

void sort_ids(uint32_t *ids, size_t count, IdOrder order, const void *context)
{
    if (count < 2)
        return;
    uint32_t *spare = xmalloc(count / 2, sizeof *spare);
    merge_sort(ids, count, spare, order, context);
    free(spare);
}

uint32_t *sort_new_ids(size_t count, IdOrder order, const void *context)
{
    uint32_t *ids = xmalloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint32_t)i;
    sort_ids(ids, count, order, context);
    return ids;
}

int sort_by_rising_double(const void *doubles, uint32_t a, uint32_t b)
{
    return COMPARE(((const double *)doubles)[a], ((const double *)doubles)[b]);
}

int sort_by_falling_double(const void *doubles, uint32_t a, uint32_t b)
{
    return sort_by_rising_double(doubles, b, a);
}

int sort_by_string(const void *strings, uint32_t a, uint32_t b)
{
    return strcmp(((const char *const *)strings)[a], ((const char *const *)strings)[b]);
}
