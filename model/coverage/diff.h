/* Compares the status of methods between two traces. Bodies that share a name count as one. */
#pragma once

#include "model/coverage/coverage.h"

typedef struct {
    MethodId method, base_method; /* the hottest body on each side */
    KindSet before, after;
    bool r2r_in_doubt; /* the side without R2R code could not have shown it */
} StatusChange;

typedef struct {
    ARRAY(StatusChange) changes;
    size_t shared, added, removed;
} CoverageDiff;

/* Over the given methods of each side, in the subject's order. */
CoverageDiff coverage_diff(const Coverage *subject, const IdList *methods, const Coverage *baseline,
                           const IdList *base_methods);
/* "lost_r2r", "gained_r2r" or "other". */
const char *status_change_key(const StatusChange *change);
