/* A file that a user named for output. It is written under another name, and takes its own at the
 * end. A device, a pipe or a link is written to directly. Where a call fails, errno says why. */
#pragma once

#include "model/core/text.h"

typedef struct {
    const char *path;
    Text temporary; /* empty when writing straight to the path */
} Replacement;

/* Borrows the path, and empties nothing. The caller closes the descriptor. After -1 there is
 * nothing to end. */
int replacement_open(Replacement *file, const char *path);
bool replacement_keep(const Replacement *file);
/* With `discards`, what was written under the other name is removed. */
void replacement_end(Replacement *file, bool discards);
