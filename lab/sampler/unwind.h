/* Turns a thread's registers and stack into the addresses of its frames. Each frame is left by the
 * best means that works: its file's unwind rules, the shape of its code, or the frame pointer. */
#pragma once

#include "lab/sampler/mappings.h"
#include "lab/sampler/registers.h"

enum { DEEPEST_STACK = 1024 };

typedef ARRAY(uint64_t) Addresses;

typedef struct Unwinder Unwinder;

NEVER_NULL Unwinder *unwinder_new(Mappings *mappings, Memory *code);
void unwinder_free(Unwinder *unwinder);
/* Appends the frames, innermost first, and then ADDRESS_OF_CUT if the root was not reached. `chain`
 * may be empty: it is the kernel's walk of the frame pointers, and leads on where the copy ends. */
void unwinder_walk(Unwinder *unwinder, Registers registers, const StackMemory *stack, Cursor chain,
                   Addresses *out);
