#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int (*IdOrder)(const void *context, uint32_t a, uint32_t b);
typedef int64_t (*IdKey)(const void *context, uint32_t id);

/* For ids that index an array of doubles, or of strings, which is the context. */
int sort_by_rising_double(const void *doubles, uint32_t a, uint32_t b);
int sort_by_falling_double(const void *doubles, uint32_t a, uint32_t b);
int sort_by_string(const void *strings, uint32_t a, uint32_t b);

/* A stable sort. */
void sort_ids(uint32_t *ids, size_t count, IdOrder order, const void *context);
/* The same, but it leaves them in any order once `goes_on`, a test of work.h, says no. */
void sort_ids_while(uint32_t *ids, size_t count, IdOrder order, const void *context,
                    bool (*goes_on)(size_t done, size_t total));
/* Stable, rising, and several times as fast on many ids. Discarded work leaves them unsorted. */
void sort_ids_by_key(uint32_t *ids, size_t count, IdKey key, const void *context);
/* The ids 0 to count - 1, as they are and in sorted order. The caller frees them. */
uint32_t *sort_unsorted_ids(size_t count);
uint32_t *sort_new_ids(size_t count, IdOrder order, const void *context);
