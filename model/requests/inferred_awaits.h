/* An await holds no thread, so no sample shows it. But when the user's code has not run for a while
 * and then goes on in an async method, that method has awaited meanwhile. */
#pragma once

#include "model/requests/stack_facts.h"
#include "model/trace/idle_time.h"

typedef struct {
    ThreadSpan span; /* an upper bound, of which only idle time counts */
    StackId stack;   /* of the method that resumed first */
} InferredAwait;

typedef ARRAY(InferredAwait) InferredAwaits;

/* For a program that does one thing at a time. None unless `collect` took the samples itself. The
 * caller frees the list. */
InferredAwaits inferred_awaits_find(const Trace *trace, const Scope *scope,
                                    const StackFacts *facts);
