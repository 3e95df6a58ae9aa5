/* The newest of the sampler's copies of each page of managed code. A zeroed value is empty. */
#pragma once

#include "model/trace/trace.h"

typedef struct {
    int64_t time; /* of the trace */
    Text entry;   /* as the journal has it */
} CodePage;

typedef struct {
    ARRAY(CodePage) list;
    Map by_address;
} CodePages;

void code_pages_add(CodePages *pages, int64_t time, Slice entry);
void code_pages_free(CodePages *pages);
/* Replaces `bytes` with the version's code, and `calls` with pairs of varints: the offset after a
 * call, and its target. False unless every page was copied while it held that version. */
bool code_pages_read(const CodePages *pages, const CodeVersion *version, Text *bytes, Text *calls);
