/* The code that each GC pause is due to. */
#pragma once

#include "model/trace/trace.h"

typedef struct {
    uint32_t pause;
    StackId stack; /* EMPTY_STACK when nothing says */
    double share;  /* of the pause */
    NameId reason; /* INDUCED_COLLECTION, or 0 */
} PauseCause;

#define INDUCED_COLLECTION "induced"

typedef ARRAY(PauseCause) PauseCauses;

/* A pause goes to the code that asked for its collection, or whose large object did. Otherwise it
 * is divided by the bytes allocated since the pause before. The caller frees the list. */
PauseCauses pause_causes_find(const Trace *trace);
