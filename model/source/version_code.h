/* The instructions and lines of a code version, from what the trace itself holds. */
#pragma once

#include "model/native/chain.h"

/* Its one function starts at address 0. */
Chain version_code_chain(const Trace *trace, VersionId version);

typedef struct {
    const char *name;  /* NULL when it is not known */
    VersionId version; /* NO_ID unless the trace has it as one */
} CallTarget;

/* Of the call or jump that ends at this offset. */
CallTarget version_code_target(const Trace *trace, VersionId version, uint32_t end);
