#include "model/core/alloc.h"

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

void *xrealloc(void *old, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        alloc_fail();
    void *block = realloc(old, bytes ? bytes : 1);
    if (!block)
        alloc_fail();
    return block;
}

void *xmalloc(size_t count, size_t size)
{
    return xrealloc(NULL, count, size);
}

void *xcalloc(size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size ? size : 1);
    if (!block)
        alloc_fail();
    return block;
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
