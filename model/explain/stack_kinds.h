/* What kind of cost a sample is, by its stack alone. */
#pragma once

#include "model/explain/spent.h"
#include "model/requests/stack_facts.h"

typedef struct {
    Spent spent;      /* CPU, unless the frames below the user's throw, compile, lock or collect */
    bool is_left_out; /* tracing itself, or a thread of the runtime's own */
    bool holds_up_work; /* a wait here is the program's, and no recorded event tells of it */
} StackKind;

/* Both are by stack id, and the caller frees them. `recorded` has a bit for each Topic that is
 * compared. */
NEVER_NULL StackKind *stack_kinds_new(const Trace *trace, const StackFacts *facts,
                                      unsigned recorded);
/* Each stack's caller. An async method that resumed has none: what completed its task is not it. */
NEVER_NULL StackId *stack_kinds_callers(const Trace *trace, const StackFacts *facts);
