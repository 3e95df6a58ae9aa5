#pragma once

#include <stddef.h>
#include <stdint.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef int (*IdOrder)(const void *context, uint32_t a, uint32_t b);

/* For ids that index an array of doubles, or of strings, which is the context. */
int sort_by_rising_double(const void *doubles, uint32_t a, uint32_t b);
int sort_by_falling_double(const void *doubles, uint32_t a, uint32_t b);
int sort_by_string(const void *strings, uint32_t a, uint32_t b);

/* A stable sort. */
void sort_ids(uint32_t *ids, size_t count, IdOrder order, const void *context);
/* The ids 0 to count - 1 in sorted order. The caller frees them. */
uint32_t *sort_new_ids(size_t count, IdOrder order, const void *context);
