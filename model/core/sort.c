#include "model/core/sort.h"

#include <string.h>

#include "model/core/array.h"
#include "model/core/work.h"

typedef struct {
    uint32_t *ids, *spare; /* which has room for half of them */
    size_t count;
    IdOrder order;
    const void *context;
    bool (*goes_on)(size_t done, size_t total);
    size_t merged;
    bool gave_up;
} Sorting;

/* Unlike the C library's sort it is stable, can be cancelled, and is quick on what is nearly in
 * order, as events are. */
static void merge_sort(Sorting *sorting, size_t from, size_t until)
{
    uint32_t *ids = sorting->ids;
    size_t middle = from + (until - from) / 2;
    if (middle == from || sorting->gave_up)
        return;
    merge_sort(sorting, from, middle);
    merge_sort(sorting, middle, until);
    if (sorting->goes_on && !sorting->goes_on(middle, sorting->count))
        sorting->gave_up = true;
    if (sorting->gave_up || sorting->order(sorting->context, ids[middle - 1], ids[middle]) <= 0)
        return;
    const uint32_t *left = memcpy(sorting->spare, ids + from, (middle - from) * sizeof *ids);
    const uint32_t *left_end = left + (middle - from);
    for (size_t to = from, right = middle; left < left_end; to++) {
        if (++sorting->merged % WORK_STRIDE == 0 && sorting->goes_on &&
            !sorting->goes_on(until - until % WORK_STRIDE, sorting->count)) {
            sorting->gave_up = true;
            until = right; /* the rest follows as it is */
        }
        bool takes_right = right < until && sorting->order(sorting->context, *left, ids[right]) > 0;
        ids[to] = takes_right ? ids[right++] : *left++;
    }
}

void sort_ids_while(uint32_t *ids, size_t count, IdOrder order, const void *context,
                    bool (*goes_on)(size_t done, size_t total))
{
    if (count < 2)
        return;
    Sorting sorting = {.count = count, order, context, goes_on};
    sorting.ids = ids;
    sorting.spare = xmalloc(count / 2, sizeof *ids);
    merge_sort(&sorting, 0, count);
    free(sorting.spare);
}

void sort_ids(uint32_t *ids, size_t count, IdOrder order, const void *context)
{
    sort_ids_while(ids, count, order, context, NULL);
}

uint32_t *sort_unsorted_ids(size_t count)
{
    uint32_t *ids = xmalloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint32_t)i;
    return ids;
}

uint32_t *sort_new_ids(size_t count, IdOrder order, const void *context)
{
    uint32_t *ids = sort_unsorted_ids(count);
    sort_ids(ids, count, order, context);
    return ids;
}

typedef struct {
    uint64_t key;
    uint32_t id;
} KeyedId;

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static bool sort_by_digit(const KeyedId *from, KeyedId *to, size_t count, unsigned shift)
{
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    size_t i = 0;
    for (; i < count && work_is_kept(i, count); i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
    return i == count;
}

void sort_ids_by_key(uint32_t *ids, size_t count, IdKey key, const void *context)
{
    KeyedId *keyed = xmalloc(count, sizeof *keyed);
    uint64_t varying = 0;
    bool is_sorted = true;
    size_t read = 0;
    for (; read < count && work_is_kept(read, count); read++) {
        keyed[read] = (KeyedId){(uint64_t)key(context, ids[read]) ^ UINT64_C(1) << 63, ids[read]};
        varying |= keyed[read].key ^ keyed[0].key;
        is_sorted &= !read || keyed[read - 1].key <= keyed[read].key;
    }
    bool goes_on = read == count && !is_sorted;
    KeyedId *spare = goes_on ? xmalloc(count, sizeof *spare) : NULL;
    for (unsigned shift = 0; goes_on && shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        goes_on = sort_by_digit(keyed, spare, count, shift);
        KeyedId *sorted = spare;
        spare = keyed;
        keyed = sorted;
    }
    for (size_t i = 0; goes_on && i < count; i++)
        ids[i] = keyed[i].id;
    free(keyed);
    free(spare);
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
