#pragma once

#include "model/core/arena.h"

/* A SHA-256 of the names and bytes of a build's files, without those that only record how it was
 * made. NULL when there are none, or when one cannot be read. */
const char *build_digest(const char *folder, Arena *arena);
