#pragma once

#include "model/core/alloc.h"

/* As xmalloc, for a block that will be filled. One of whole huge pages starts where they do, so
 * that it has no small ones at its ends. */
NEVER_NULL void *huge_pages_alloc(size_t bytes);
