/* A file that is read at any offset, long after it was opened. It is not mapped, since a build may
 * overwrite it meanwhile. */
#pragma once

#include "loaders/io/cursor.h"
#include "loaders/io/origin.h"

typedef struct {
    int fd; /* -1 when closed */
    uint64_t size;
    struct timespec modified;
} OpenFile;

#define CLOSED_FILE ((OpenFile){.fd = -1})

/* Takes over `fd`, which may be -1. */
OpenFile open_file_of(int fd);
void open_file_close(OpenFile *file);
/* False past the end, or once the file has changed. */
bool open_file_read(const OpenFile *file, uint64_t offset, void *into, size_t len);
/* The same, into an arena. */
Cursor open_file_part(const OpenFile *file, uint64_t offset, uint64_t len, Arena *arena);

static inline uint32_t u32_at(Cursor whole, uint64_t offset)
{
    Cursor field = cursor_from(whole, offset);
    return cursor_u32(&field);
}

static inline uint16_t u16_at(Cursor whole, uint64_t offset)
{
    Cursor field = cursor_from(whole, offset);
    return cursor_u16(&field);
}

/* Text that ends in a 0, which is taken too. "" when it has no end. */
static inline const char *cursor_string(Cursor *c)
{
    return cursor_utf8(c).data;
}

static inline const char *string_at(Cursor whole, uint64_t offset)
{
    Cursor field = cursor_from(whole, offset);
    return cursor_string(&field);
}
