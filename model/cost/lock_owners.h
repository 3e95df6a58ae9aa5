/* What the threads that held locks were doing while others waited for them. */
#pragma once

#include "model/trace/scope.h"

/* Of the time for which `waiter` waited for `lock`, the part that its owner spent at `owner`. */
typedef struct {
    NameId lock;
    StackId waiter, owner; /* `owner` is EMPTY_STACK for all the time that was waited */
    double ms;
} OwnerTime;

typedef struct {
    const Trace *trace;
    ARRAY(OwnerTime) times;
    StackId *innermost; /* see user_code_innermost */
    const char *lack;   /* why nothing is known, and what to record; or NULL */
} LockOwners;

LockOwners lock_owners_find(const Trace *trace, const Scope *scope); /* a NULL scope is all */
void lock_owners_free(LockOwners *owners);

typedef struct {
    MethodId method; /* the user's innermost, or else the innermost of all */
    MethodId inside; /* where most of that ended, if that is another method; or NO_ID */
    double share;    /* of the time waited */
} OwnerPlace;

typedef ARRAY(OwnerPlace) OwnerPlaces;

/* The largest first. `lock` is a label, or NO_ID for all. `waiters` has a flag for each stack, or
 * is NULL for all. */
OwnerPlaces lock_owners_places(const LockOwners *owners, NameId lock, const bool *waiters);
