/* Many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "model/core/alloc.h"

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct ArenaChunk ArenaChunk;
typedef struct {
    ArenaChunk *newest;
} Arena;

NEVER_NULL void *arena_alloc(Arena *arena, size_t size);                  /* zeroed, aligned to 8 */
NEVER_NULL char *arena_copy(Arena *arena, const void *bytes, size_t len); /* adds a final 0 */
NEVER_NULL char *arena_strdup(Arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_printf(Arena *arena, const char *format, ...);
NEVER_NULL PRINTF_LIKE(2, 0) char *arena_vprintf(Arena *arena, const char *format, va_list args);
void arena_empty(Arena *arena); /* keeps its newest memory for what comes next */
void arena_free(Arena *arena);  /* leaves it empty and usable */
