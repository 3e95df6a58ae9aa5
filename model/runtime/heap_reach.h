/* Why the objects of a dump are alive: their shortest paths from a root, and what they retain. */
#pragma once

#include "model/runtime/heap.h"

enum { PATHS_PER_TYPE = 3 };

/* The objects of one type whose shortest paths pass through the same types. */
typedef struct {
    uint64_t bytes;
    uint32_t count;
    uint32_t nearest; /* the object with the shortest path */
    uint32_t root;
    bool is_chain; /* some are reached through others of them */
} HeapPath;

typedef struct {
    HeapPath paths[PATHS_PER_TYPE]; /* most bytes first; unused ones have no count */
    uint64_t reached;               /* objects */
} TypePaths;

struct HeapReach {
    uint32_t *holder; /* by object: the one before it on its path; itself if a root holds it */
    TypePaths *by_type;
    uint64_t *retained_by_type, *retained_by_root;
    bool is_partial; /* the work was discarded, so it is done again when it is next wanted */
};

/* Worked out once and kept by the dump. NULL for an incomplete dump. */
const HeapReach *heap_reach(HeapDump *dump);

/* Objects of one type that follow each other on a path. */
typedef struct {
    uint32_t type, repeats;
} PathStep;

typedef ARRAY(PathStep) PathSteps;

/* Appends the steps from the object back to the one that its root holds. */
void heap_path_steps(const HeapDump *dump, const HeapPath *path, PathSteps *out);
