/* Reads a NetTrace file on several threads. */
#pragma once

#include "loaders/nettrace/reader.h"

/* As nettrace_reader_pull, with the same calls to the sink, on this thread and in file order. Other
 * threads read the source, and so report its progress: it must not be a pipe, which can keep one of
 * them waiting for ever. */
void nettrace_pull_in_parallel(NettraceReader *reader, Source *source, uint64_t limit);
