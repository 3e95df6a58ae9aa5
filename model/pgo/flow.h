/* The flow graph of a method's IL, and the counts that a profile implies for it. */
#pragma once

#include "model/pgo/assemblies.h"

/* A count, and its variance from the runtime's random counting. */
typedef struct {
    double value, variance;
} NoisyCount;

typedef struct {
    uint32_t start, last; /* IL offsets: its own, and that of its last instruction */
    uint32_t first_edge, edge_count;
    bool exits; /* its only edge, if it has one, leads back to an entry and is no real branch */
} FlowBlock;

typedef struct {
    uint32_t from, to; /* blocks */
} FlowEdge;

/* A zeroed graph is empty. Building again uses the same memory. */
typedef struct {
    ARRAY(uint8_t) marks; /* by IL offset */
    ARRAY(FlowBlock) blocks;
    ARRAY(FlowEdge) edges;
    uint32_t code_hash; /* the runtime's, which leaves tokens out */
} FlowGraph;

typedef ARRAY(NoisyCount) Estimates;

bool flow_build(FlowGraph *graph, const MethodIl *il); /* false when the IL is malformed */
void flow_free(FlowGraph *graph);
bool flow_starts_block(const FlowGraph *graph, int32_t offset);
bool flow_has_site(const FlowGraph *graph, int32_t offset);     /* a call or a cast */
uint32_t flow_block_at(const FlowGraph *graph, int32_t offset); /* NO_ID unless one starts there */

NoisyCount flow_estimate_of_counter(double count);
/* A count for every edge, from the recorded ones and inflow = outflow. False when they do not
 * belong to this graph, or leave some edge open. */
bool flow_solve(const FlowGraph *graph, const Profile *profile, const ProfileMethod *method,
                Estimates *by_edge);
