/* Steps from a native frame to its caller, by the rules of .eh_frame. */
#pragma once

#include <elfutils/libdw.h>

#include "lab/sampler/memory.h"
#include "lab/sampler/registers.h"

typedef enum {
    STEP_FAILED,
    STEP_TO_CALLER,
    STEP_TO_INTERRUPTED, /* out of a signal handler: the address is no return address */
    STEP_AT_ROOT,
} UnwindStep;

UnwindStep cfi_step(Dwarf_Frame *frame, const StackMemory *stack, const Registers *callee,
                    Registers *caller);
