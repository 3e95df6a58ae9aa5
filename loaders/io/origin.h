/* Where an input came from, so that its bytes can be read again without keeping them. */
#pragma once

#include <sys/stat.h>

#include "loaders/io/source.h"

typedef struct {
    const char *path;
    int spool;       /* the copy of a pipe, or -1 */
    bool repeatable; /* false for a pipe that was not copied */
    bool packed;
    uint32_t ordinal; /* which member */
    struct stat seen;
} Origin;

/* A copy that owns its path and its spool. */
NEVER_NULL Origin *origin_keep(const Origin *origin);
void origin_free(Origin *origin); /* accepts NULL */
/* A seekable descriptor on the unpacked bytes, for the caller to close; -1 on failure. */
int origin_open(const Origin *origin, Error *error);
int origin_open_watched(const Origin *origin, const Progress *progress, Error *error);
