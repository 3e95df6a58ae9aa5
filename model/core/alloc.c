#include "model/core/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void alloc_fail(void)
{
    fputs("clrlens: out of memory; open fewer or smaller inputs at once\n", stderr);
    exit(2);
}

/* The first touch of a page costs several times what filling it does, unless the page is huge. */
static void *in_huge_pages(void *block, size_t bytes)
{
    if (!block)
        alloc_fail();
    if (bytes >= 2 * HUGE_PAGE_BYTES) {
        size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - into_page, into_page + malloc_usable_size(block), MADV_HUGEPAGE);
    }
    return block;
}

void *xrealloc(void *old, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        alloc_fail();
    return in_huge_pages(realloc(old, bytes ? bytes : 1), bytes);
}

void *xmalloc(size_t count, size_t size)
{
    return xrealloc(NULL, count, size);
}

void *xcalloc(size_t count, size_t size)
{
    return in_huge_pages(calloc(count ? count : 1, size ? size : 1), count * size);
}

void alloc_discard_front(void *block, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t before_page = -(uintptr_t)block % page;
    if (bytes > before_page)
        madvise((char *)block + before_page, (bytes - before_page) / page * page, MADV_DONTNEED);
}

char *xstrndup(const char *text, size_t len)
{
    char *copy = xmalloc(len + 1, 1);
    memcpy(copy, text, len);
    copy[len] = '\0';
    return copy;
}

char *xstrdup(const char *text)
{
    return xstrndup(text, strlen(text));
}
