/* Memory for long columns that are read from end to end. Given a file, all but the first few MiB
 * of them lie in a mapping of it, and are in memory only while they are being passed over. */
#pragma once

#include "model/core/alloc.h"

/* Takes an empty file, once. If it cannot be mapped, or fills up, columns stay in memory. */
void columns_spill_to(int fd);
NEVER_NULL void *column_grow(void *old, size_t old_bytes, size_t bytes);
void column_free(void *column, size_t bytes); /* as many as it has; accepts NULL */
void columns_release(void);                   /* loses nothing: pages are read back when touched */

/* For whatever walks a column, to call with its index. */
static inline void columns_pass(size_t index)
{
    if (index % (1 << 14) == 0)
        columns_release();
}
