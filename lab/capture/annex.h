/* What `collect` adds to the end of a trace, so that it shows more on another machine: the lines of
 * the methods that it has stacks or a profile of, and the code of the hot ones. No source text. */
#pragma once

#include "lab/capture/code_pages.h"
#include "lab/capture/nettrace_writer.h"

typedef struct {
    int root; /* the process's file system, which stays open after it has gone */
    CodePages pages;
} AnnexSources;

/* Writes the events for the whole trace in the file `fd`, and returns how many. */
uint32_t annex_write(NettraceWriter *writer, int fd, const AnnexSources *sources);
