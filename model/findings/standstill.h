/* The time in which threads stood still, by the waits in the user's code that caused it. */
#pragma once

#include "model/findings/cpu_use.h"

/* Each has ns by stack. */
typedef struct {
    /* While no thread ran. That lengthens a run that has an end, but a service, or a process that
     * was attached to, may only be idle, and has all 0. */
    double *blocked;
    double *awaited; /* at the frame of the method that resumed */

    double *endless; /* of threads that stood in one place for the whole recording */
} Standstill;

Standstill standstill_of(const SiteIndex *sites, const Scope *scope, const CpuUses *cpu);
void standstill_free(Standstill *standstill);
/* The compiler's entry point, which blocks until an async Main is done. That counts as awaited. */
bool standstill_is_async_entry(const Trace *trace, MethodId method);
/* By stack, the ns of the thread that ran most, among those that wait in the user's code. The
 * caller frees them. */
NEVER_NULL double *standstill_new_main_waits(const SiteIndex *sites, const Scope *scope,
                                             const CpuUses *cpu);
