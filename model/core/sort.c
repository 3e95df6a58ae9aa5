#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for qsort_r */
#include "model/core/sort.h"

#include <stdlib.h>
#include <string.h>

#include "model/core/alloc.h"

typedef struct {
    IdOrder order;
    const void *context;
    const uint32_t *ids; /* at each place; NULL when a place is its own id */
} Sorting;

/* qsort_r need not be stable, so places are sorted, and break the ties. */
static int by_order_then_place(const void *first, const void *second, void *context)
{
    const Sorting *sorting = context;
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    const uint32_t *ids = sorting->ids;
    int order = sorting->order(sorting->context, ids ? ids[a] : a, ids ? ids[b] : b);
    return order ? order : COMPARE(a, b);
}

static uint32_t *sorted_places(size_t count, Sorting sorting)
{
    uint32_t *places = xmalloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = (uint32_t)i;
    qsort_r(places, count, sizeof *places, by_order_then_place, &sorting);
    return places;
}

void sort_ids(uint32_t *ids, size_t count, IdOrder order, const void *context)
{
    if (count < 2)
        return;
    uint32_t *sorted = sorted_places(count, (Sorting){order, context, ids});
    for (size_t i = 0; i < count; i++)
        sorted[i] = ids[sorted[i]];
    memcpy(ids, sorted, count * sizeof *ids);
    free(sorted);
}

uint32_t *sort_new_ids(size_t count, IdOrder order, const void *context)
{
    return sorted_places(count, (Sorting){order, context, NULL});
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
