/* What CPU time went to, so that the runtime's work for a method is not taken for the method's. */
#pragma once

#include "model/findings/sites.h"

typedef enum {
    USE_WORK,
    USE_RUNTIME, /* its native helpers: mostly allocation and, up to .NET 8, exceptions */
    USE_EXCEPTIONS,
    USE_JIT,
    USE_SPINNING,
    USE_COUNT
} CpuUse;

typedef struct {
    CostProfile profile;
    double ns_per_weight;        /* NAN when the input does not say */
    double *by_stack[USE_COUNT]; /* weights, without what ran during GC pauses */
    SiteCosts sites[USE_COUNT];
    double in_pauses, in_background_gc, in_background_jit;
} CpuUses;

CpuUses cpu_uses_of(SiteIndex *index, const Scope *scope);
void cpu_uses_free(CpuUses *uses);
/* In ns; 0 when that is unknown. */
double cpu_uses_time(const CpuUses *uses, CpuUse use, CenterId site);
/* In ns, with a method of the user's on the stack; NAN when that is unknown. */
double cpu_uses_below_own_code(const CpuUses *uses, const SiteIndex *index);
