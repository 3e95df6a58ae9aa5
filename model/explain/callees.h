/* An inlined method has no frame, and the runtime's sampler stops a thread in a short method only
 * once that has returned. Either way the samples end in the caller. */
#pragma once

#include "model/explain/causes.h"

/* If one callee of the change's method changed in a way that explains it, names that one. */
bool callees_find_hidden(const CostTable *table, MethodChange *change);
/* Whether the JIT says so. The call may be NULL. */
bool callees_lost_inlining(const CandidateCall *call, int heavy);
