/* The numbers, sparse arrays and hash tables of an R2R image. Offsets within one are relative, and
 * may lead backwards, so each function takes a cursor on a whole section. */
#pragma once

#include "loaders/io/cursor.h"
#include "model/core/array.h"

uint32_t native_format_number(Cursor *cursor);
/* Of a list of fixups: three bits in each half of a byte. `half` counts them, from 0. */
uint32_t native_format_nibbles(Cursor *cursor, size_t *half);

/* Moves to the element, unless the array lacks it. */
bool native_format_array_seek(Cursor *array, uint32_t index);
uint32_t native_format_array_length(Cursor array);
/* Appends where each entry starts. False when the table is damaged. */
bool native_format_list_entries(Cursor table, IdList *positions);

static inline void native_format_seek(Cursor *cursor, uint64_t position)
{
    cursor->failed |= position > cursor->size;
    cursor->pos = cursor->failed ? cursor->pos : (size_t)position;
}
