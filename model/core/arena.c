#include "model/core/arena.h"

#include <assert.h>
#include <string.h>

#include "model/core/array.h"
#include "model/core/huge_pages.h"
#include "model/core/poison.h"
#include "model/core/text.h"

enum { FIRST_CHUNK = 4096 };

struct ArenaChunk {
    ArenaChunk *older;
    size_t used, size;
    char bytes[];
};

static void *take(Arena *arena, size_t wanted)
{
    size_t size = (wanted + POISONED_GAP + 7) & ~(size_t)7;
    ArenaChunk *chunk = arena->newest;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t usual =
            chunk ? MIN((sizeof *chunk + chunk->size) * 2, HUGE_PAGE_BYTES) : FIRST_CHUNK;
        size_t room = MAX(size, usual - sizeof *chunk);
        chunk = huge_pages_alloc(sizeof *chunk + room);
        *chunk = (ArenaChunk){.older = arena->newest, .size = room};
        POISON(chunk->bytes, room);
        arena->newest = chunk;
    }
    UNPOISON(chunk->bytes + chunk->used, wanted);
    chunk->used += size;
    assert(chunk->used <= chunk->size);
    return chunk->bytes + chunk->used - size;
}

void *arena_alloc(Arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

char *arena_copy(Arena *arena, const void *bytes, size_t len)
{
    char *copy = take(arena, len + 1);
    if (len)
        memcpy(copy, bytes, len);
    copy[len] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(Arena *arena, const char *format, va_list args)
{
    Text text = {0};
    text_vprintf(&text, format, args);
    char *copy = arena_copy(arena, text.data, text.len);
    text_free(&text);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void arena_empty(Arena *arena)
{
    ArenaChunk *kept = arena->newest;
    if (!kept)
        return;
    arena_free(&(Arena){kept->older});
    *kept = (ArenaChunk){.size = kept->size};
    POISON(kept->bytes, kept->size);
}

void arena_free(Arena *arena)
{
    while (arena->newest) {
        ArenaChunk *chunk = arena->newest;
        arena->newest = chunk->older;
        free(chunk);
    }
}
