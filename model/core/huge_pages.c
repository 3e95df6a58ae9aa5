#include "model/core/huge_pages.h"

#include <stdlib.h>
#include <sys/mman.h>

void *huge_pages_alloc(size_t bytes)
{
    if (!bytes || bytes % HUGE_PAGE_BYTES)
        return xmalloc(bytes, 1);
    void *block = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    if (!block)
        alloc_fail();
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}
