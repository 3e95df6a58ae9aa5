/* The time in which no thread of a program ran, by the waits that caused it. It lengthens a run
 * that has an end, while a service, or a process that was attached to, may only be idle. */
#pragma once

#include "model/findings/cpu_use.h"

/* Each has ns by stack. */
typedef struct {
    double *blocked;
    double *awaited; /* at the frame of the method that resumed */
} Standstill;

/* All 0 unless the trace has the whole run of a program that works until it is done. */
Standstill standstill_of(const SiteIndex *sites, const Scope *scope, const CpuUses *cpu);
void standstill_free(Standstill *standstill);
/* The compiler's entry point, which blocks until an async Main is done. That counts as awaited. */
bool standstill_is_async_entry(const Trace *trace, MethodId method);

/* Each has ns by stack, of waits in the user's code, and is the caller's to free. */

/* Of the threads that stood in one place from the start of the recording to its end. */
NEVER_NULL double *standstill_new_endless_waits(const SiteIndex *sites, const Scope *scope);
/* Of the one that ran most, among the threads that wait there. */
NEVER_NULL double *standstill_new_main_waits(const SiteIndex *sites, const Scope *scope,
                                             const CpuUses *cpu);
