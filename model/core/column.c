#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for mremap */
#include "model/core/column.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/core/array.h"

enum { MOST_IN_MEMORY = 8 << 20, ALIGNMENT = 64 << 10, COPIED_AT_ONCE = 2 << 20 };

/* Address space alone: the file grows beneath it. */
#define MAPPED_BYTES (SIZE_MAX > UINT32_MAX ? (size_t)(UINT64_C(1) << 38) : (size_t)1 << 30)

static struct {
    int fd;
    char *start; /* NULL without a file */
    size_t used;
    _Atomic size_t in_memory;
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

/* A long column has a mapping of its own: it grows without a copy, and huge pages fill it from its
 * first byte. */
static bool is_mapped(size_t bytes)
{
    return bytes >= HUGE_PAGE_BYTES;
}

static void *grow_in_memory(void *old, size_t old_bytes, size_t bytes)
{
    if (!is_mapped(bytes))
        return xrealloc(old, bytes, 1);
    void *grown = is_mapped(old_bytes) ? mremap(old, old_bytes, bytes, MREMAP_MAYMOVE)
                                       : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
        alloc_fail();
    madvise(grown, bytes, MADV_HUGEPAGE);
    if (old && !is_mapped(old_bytes)) {
        memcpy(grown, old, old_bytes);
        free(old);
    }
    return grown;
}

void column_free(void *column, size_t bytes)
{
    if (is_spilled(column)) {
        madvise(column, bytes + -bytes % ALIGNMENT, MADV_REMOVE);
    } else if (column) {
        spill.in_memory -= bytes;
        if (is_mapped(bytes))
            munmap(column, bytes);
        else
            free(column);
    }
}

void *column_grow(void *old, size_t old_bytes, size_t bytes)
{
    char *grown = spill.in_memory + bytes > MOST_IN_MEMORY || is_spilled(old) ? claim(bytes) : NULL;
    if (!grown && !is_spilled(old)) {
        spill.in_memory += bytes - old_bytes;
        return grow_in_memory(old, old_bytes, bytes);
    }
    grown = grown ? grown : column_grow(NULL, 0, bytes);
    for (size_t done = 0; done < old_bytes; done += COPIED_AT_ONCE) {
        memcpy(grown + done, (char *)old + done, MIN(old_bytes - done, (size_t)COPIED_AT_ONCE));
        columns_release();
    }
    column_free(old, old_bytes);
    return grown;
}
