/* Which code is the user's own, as against the runtime's, the frameworks' and well-known
 * libraries'. Only managed methods can be. */
#pragma once

#include "model/trace/trace.h"

/* A flag for each method; the caller frees them. */
bool *user_code_methods(const Trace *trace);
/* A flag for each method that is known not to be the user's. A marker is not, nor a frame without a
 * name that has no module or one of the user's. The caller frees them. */
bool *user_code_others(const Trace *trace);
/* For each stack: that stack up to its innermost frame of the user's, or EMPTY_STACK. The caller
 * frees them. */
StackId *user_code_innermost(const Trace *trace);
/* The JIT inlines the body of a parallel loop into the library, which then runs on other threads
 * under none of the user's frames. For each stack at which such work begins, this gives the user's
 * frame that runs the loop, if only one method can be it; else EMPTY_STACK. The caller frees them.
 */
StackId *user_code_loop_starters(const Trace *trace);
/* The method of that frame, or NO_ID. */
static inline MethodId user_code_method(const Trace *trace, const StackId *innermost, StackId stack)
{
    return innermost[stack] == EMPTY_STACK
               ? NO_ID
               : trace->versions.items[trace->stacks.nodes.items[innermost[stack]].version].method;
}
