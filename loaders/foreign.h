/* Files that no loader reads, and that people bring all the same. */
#pragma once

#include "model/core/error.h"
#include "model/core/text.h"

#define LFS_POINTER_START "version https://git-lfs"

typedef struct {
    const char *description; /* follows "this is" */
    const char *next_step;
    bool serves_a_trace; /* so that it is no surprise beside one */
} ForeignFile;

const ForeignFile *foreign_file_of(Slice head); /* NULL when it is none that we know */
/* Says what a file of no known format seems to be, and what to do about it. Returns false. */
bool foreign_refuse(Slice head, Error *error);
