/* What the rules on waiting share. */
#pragma once

#include "model/findings/rule.h"

/* Whether the name of one of the stack's frames starts so. */
bool waits_is_below(const Trace *trace, StackId stack, const char *start);
/* Of a wait for another thread. Any other may be the rest of a thread that has nothing to do. */
bool waits_should_end_soon(const Examination *exam, StackId stack);
/* The account of threads has no sampled waits until they are known not to be idling. */
void waits_add_to_time(Diagnosis *diagnosis, TimePart part, double ns);
/* " in Thread.Sleep"; empty for NO_ID. */
const char *waits_name_blocking_call(Examination *exam, MethodId callee);
