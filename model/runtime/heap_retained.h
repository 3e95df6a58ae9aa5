/* What would be freed with an object: the bytes of all that is reached only through it. */
#pragma once

#include "model/runtime/heap.h"

/* Fills one figure for each type, in which no byte counts twice, and one for the object of each
 * root. Both start zeroed. An object that no root reaches, such as a string literal, retains
 * itself. The dump must be whole. */
void heap_measure_retained(const HeapDump *dump, uint64_t *by_type, uint64_t *by_root);
