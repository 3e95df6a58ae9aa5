#include "model/core/column.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/core/array.h"

enum { MOST_ON_HEAP = 8 << 20, ALIGNMENT = 64 << 10, COPIED_AT_ONCE = 2 << 20 };

/* Address space alone: the file grows beneath it. */
#define MAPPED_BYTES (SIZE_MAX > UINT32_MAX ? (size_t)(UINT64_C(1) << 38) : (size_t)1 << 30)

static struct {
    int fd;
    char *start; /* NULL without a file */
    size_t used;
    size_t on_heap;
} spill;

void columns_spill_to(int fd)
{
    void *start = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    spill.fd = fd;
    spill.start = start == MAP_FAILED ? NULL : start;
    if (!spill.start)
        close(fd);
}

void columns_release(void)
{
    if (spill.used)
        madvise(spill.start, spill.used, MADV_DONTNEED);
}

static bool is_spilled(const void *column)
{
    return (uintptr_t)column - (uintptr_t)spill.start < spill.used;
}

/* The disk space is claimed now, since a full disk would later be a signal. */
static char *claim(size_t bytes)
{
    bytes += -bytes % ALIGNMENT;
    if (!spill.start || bytes > MAPPED_BYTES - spill.used ||
        posix_fallocate(spill.fd, (off_t)spill.used, (off_t)bytes) != 0)
        return NULL;
    spill.used += bytes;
    return spill.start + spill.used - bytes;
}

void column_free(void *column, size_t bytes)
{
    if (is_spilled(column)) {
        madvise(column, bytes + -bytes % ALIGNMENT, MADV_REMOVE);
    } else if (column) {
        spill.on_heap -= bytes;
        free(column);
    }
}

void *column_grow(void *old, size_t old_bytes, size_t bytes)
{
    char *grown = spill.on_heap + bytes > MOST_ON_HEAP || is_spilled(old) ? claim(bytes) : NULL;
    if (!grown && !is_spilled(old)) {
        spill.on_heap += bytes - old_bytes;
        return xrealloc(old, bytes, 1);
    }
    grown = grown ? grown : column_grow(NULL, 0, bytes);
    for (size_t done = 0; done < old_bytes; done += COPIED_AT_ONCE) {
        memcpy(grown + done, (char *)old + done, MIN(old_bytes - done, (size_t)COPIED_AT_ONCE));
        columns_release();
    }
    column_free(old, old_bytes);
    return grown;
}
