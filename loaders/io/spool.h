/* Nameless temporary files. */
#pragma once

#include "loaders/io/source.h"

NEVER_NULL const char *spool_folder(void);
/* Makes a relative TMPDIR absolute, since we and our children work in other folders too. */
void spool_anchor_folder(void);

/* Copies the rest of a source into one; -1 on failure. */
int spool_source(Source *source, Error *error);
int spool_new(Error *error); /* the same, with nothing in it */
/* From now on, long columns lie in such a file, if one can be had. Call it once. */
void spool_columns(void);
bool spool_write_all(int fd, Slice bytes); /* sets errno on failure */
