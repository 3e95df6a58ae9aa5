/* Frames that distort the runtime's sampler: it records blocked threads, and it stops running
 * ones in the routine that polls for a collection. */
#pragma once

#include "model/trace/trace.h"

typedef enum {
    FRAME_WORK = 1,
    FRAME_WAIT,
    FRAME_SPIN, /* a wait, and so is all that it calls: a browser's one thread cannot block */
    FRAME_GC_POLL
} FrameRole;

FrameRole frame_role(const Trace *trace, const Method *method);
