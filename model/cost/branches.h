/* Ways through a call tree, toward callees or toward callers, grown as far as someone looks. */
#pragma once

#include "model/cost/call_tree.h"

typedef enum { TOWARD_CALLEES, TOWARD_CALLERS } Direction;

/* A call that a branch stands for. Toward callers, it carries the weight of the call it began at.
 */
typedef struct {
    CallId call;
    CallId origin;
} Strand;

typedef struct {
    CenterId center;
    Direction direction;
    bool is_root, grown;
    bool weighs_self; /* its strands carry their origins' self, not their total */
    Cost cost;
    size_t first_strand, strand_count;
    uint32_t first_child, child_count;
} Branch;

typedef struct {
    const CallTree *tree;
    ARRAY(Branch) list;
    ARRAY(Strand) strands;
    IdList roots;
} Branches;

void branches_plant_top_down(Branches *branches);
void branches_plant_bottom_up(Branches *branches);
/* A root for each center whose flag is set, from its outermost calls, so that its total is the
 * flat list's. */
void branches_plant_at(Branches *branches, const bool *centers, Direction direction);
void branches_free(Branches *branches);

bool branch_has_children(const Branches *branches, uint32_t branch);
/* Its children then have consecutive ids. The result is valid until the next growth. */
const Branch *branch_grow(Branches *branches, uint32_t branch);
