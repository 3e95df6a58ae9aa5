/* Allocation that never returns NULL: out of memory ends the program with exit code 2. */
#pragma once

#include <stddef.h>

#define NEVER_NULL __attribute__((returns_nonnull))
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

NEVER_NULL void *xmalloc(size_t count, size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *old, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t len);
_Noreturn void alloc_fail(void);
/* Gives back the memory under a block's first bytes, which must not be read again. */
void alloc_discard_front(void *block, size_t bytes);
