/* The kinds of work that IL2CPP's code does besides what the managed method says. */
#pragma once

#include "model/trace/trace.h"

typedef enum {
    MECHANISM_GENERIC_SHARING,
    MECHANISM_CLASS_INIT,
    MECHANISM_METADATA,
    MECHANISM_DISPATCH,
    MECHANISM_DELEGATES,
    MECHANISM_ALLOCATION,
    MECHANISM_BARRIERS,
    MECHANISM_CHECKS,
    MECHANISM_COLLECTION,
    /* The rest are no overhead. They make the shares add up. */
    MECHANISM_MANAGED,
    MECHANISM_SHARED_BODY,
    MECHANISM_OTHER,
    MECHANISM_AMBIGUOUS,
    MECHANISM_UNRESOLVED,
    MECHANISM_COUNT
} Mechanism;

static inline bool mechanism_is_overhead(Mechanism mechanism)
{
    return mechanism < MECHANISM_MANAGED;
}

const char *mechanism_key(Mechanism mechanism);   /* class-init */
const char *mechanism_title(Mechanism mechanism); /* class initialisation */
const char *mechanism_meaning(Mechanism mechanism);
Mechanism mechanism_of_function(Slice name);

/* What a sample is charged to. */
typedef struct {
    Mechanism mechanism;
    const char *via;    /* the function, inlined or not, that decided it */
    const char *caller; /* the nearest generated function around it; NULL when there is none */
} MechanismHit;

/* By stack id; the caller frees it. From the innermost frame outwards, inlined ones included, up to
 * the first generated method: the outermost mechanism on the way is the reason for the work. */
MechanismHit *mechanisms_of_stacks(const Trace *trace);
