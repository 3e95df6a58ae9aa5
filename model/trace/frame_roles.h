/* What a method's name says about a sample of the runtime's sampler that ends in it. */
#pragma once

#include "model/trace/trace.h"

typedef enum {
    FRAME_WORK = 1,
    FRAME_WAIT,
    FRAME_SPIN, /* a wait, and so is all that it calls: a browser's one thread cannot block */
    FRAME_GC_POLL,
    FRAME_SHORT_CALL, /* its native call is over in far less than the time between samples */
    FRAME_PINVOKE,
} FrameRole;

/* Whether it only starts an async method, or resumes one. */
bool frame_is_async_plumbing(const Trace *trace, const Method *method);
/* Whether it is a step of ASP.NET Core's pipeline. Middleware and filters that call one only pass
 * the request on, so what happens below it is not theirs. */
bool frame_is_request_pipeline(const Trace *trace, const Method *method);
/* Whether the runtime made it, to call native code for instance. Its name tells a user nothing. */
bool frame_is_il_stub(Slice name);
/* Whether it is in the runtime's native code, other than the JIT's library. */
bool frame_is_native_runtime(const Trace *trace, const Method *method);
bool frame_takes_lock(Slice name);
FrameRole frame_role(const Trace *trace, const Method *method);
