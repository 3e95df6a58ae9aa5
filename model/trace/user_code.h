/* Which code is the user's own, as against the runtime's, the frameworks' and well-known
 * libraries'. Only managed methods can be. */
#pragma once

#include "model/trace/trace.h"

/* A flag for each method; the caller frees them. */
bool *user_code_methods(const Trace *trace);
/* For each stack: that stack up to its innermost frame of the user's, or EMPTY_STACK. The caller
 * frees them. */
StackId *user_code_innermost(const Trace *trace);
/* The method of that frame, or NO_ID. */
static inline MethodId user_code_method(const Trace *trace, const StackId *innermost, StackId stack)
{
    return innermost[stack] == EMPTY_STACK
               ? NO_ID
               : trace->versions.items[trace->stacks.nodes.items[innermost[stack]].version].method;
}
