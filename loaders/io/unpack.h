/* Finds the files inside gzip, lz4, zstd, xz, bzip2, zip and tar packing, by content. */
#pragma once

#include "loaders/io/source.h"

enum { DEEPEST_PACKING = 4, MOST_MEMBERS = 100000 };

typedef struct {
    Source *source;
    const char *name; /* within its archive; NULL when there is no archive */
    uint32_t ordinal; /* the same on every walk of the same bytes */
    bool packed;
    const char *link; /* if the archive has only a link to this name, and the source is empty */
} Member;

/* Returns false, with the error set, to end the walk. */
typedef bool (*MemberVisitor)(void *context, const Member *member, Error *error);

/* Visits the source itself when it is not packed. When an archive is cut or damaged after its
 * first member, the walk succeeds and `cut` holds the reason; otherwise `cut` is left alone. A
 * whole archive in packing that fails its check is an error, since any member may be wrong. */
bool unpack_walk(Source *source, MemberVisitor visit, void *context, Error *cut, Error *error);
