#pragma once

#include <stdlib.h>

#include "model/core/arena.h"

/* Absolute, and without links; NULL on failure. */
static inline const char *real_path(const char *path, Arena *arena)
{
    char *real = realpath(path, NULL);
    const char *copy = real ? arena_strdup(arena, real) : NULL;
    free(real);
    return copy;
}
