/* One method of two profiles, side by side: its branches, counters and call sites. */
#pragma once

#include "model/core/map.h"
#include "model/pgo/noise.h"
#include "model/pgo/renumbering.h"

typedef enum { POINT_BRANCH, POINT_EDGE, POINT_BLOCK, POINT_SITE } PointKind;

/* What becomes of the JIT's guess at a call's target. */
typedef enum { GUESS_KEPT, GUESS_GAINED, GUESS_LOST, GUESS_CHANGED, GUESS_COUNT } GuessChange;

typedef struct {
    PointKind kind;
    int32_t offset, target;
    ManagedLine line, target_line; /* set by audit_points, where a PDB gives them */
    Shift shift;
    bool on[SIDE_COUNT]; /* the sides that have it */

    Rate rates[SIDE_COUNT];
    bool of_busiest; /* a counter's whole is the method's busiest counter, not its calls */

    const ProfileRecord *sites[SIDE_COUNT];
    double overlap; /* of the sites; NAN when one is empty or absent */
    GuessChange guess;
} Point;

typedef ARRAY(Point) Points;

typedef enum {
    SHAPE_SAME,
    SHAPE_OTHER_CODE,   /* the counters are at other offsets */
    SHAPE_OTHER_METHOD, /* the counters were placed by other rules, or only one side has any */
    SHAPE_NO_COUNTS,    /* the counters of one side are all 0 */
    SHAPE_UNFINISHED,   /* on one side it never returned: OSR took over, or the program ended */
} Shape;

typedef struct {
    Change change;
    Shape shape;
    bool solved, beyond_noise;
    bool by_blocks;           /* counter_overlap is of blocks, not edges */
    double overlap;           /* each is NAN when nothing can be compared */
    double counter_overlap;   /* as dotnet-pgo compare-mibc has it */
    double histogram_overlap; /* the mean of its sites */
} MethodDiff;

typedef struct {
    uint64_t key; /* the offset, and below it an edge's target */
    NoisyCount count;
} BranchCounter;

typedef ARRAY(BranchCounter) BranchCounters;

/* A value of a site, on both sides. */
typedef struct {
    int64_t key, value; /* the same, unless the key leaves out outer types or generated numbers */
    uint32_t slots[SIDE_COUNT];
    bool is_ambiguous;           /* it may be one of several that the other side names */
    const char *key_text, *text; /* of a type or a method; otherwise NULL */
} SiteValue;

typedef ARRAY(SiteValue) SiteValues;

/* Start it with the profiles, of which the base may be NULL, and the rest zeroed. */
typedef struct {
    const Profile *profiles[SIDE_COUNT];
    Points points;     /* of the last method compared */
    SiteValues values; /* of the last site listed */

    BranchCounters counters[SIDE_COUNT];
    Estimates solved[SIDE_COUNT];
    FlowGraph graph;
    Map value_keys;
    Renumbering renumbering;
} Comparer;

/* Either method may be NULL, and so may the IL. */
MethodDiff points_compare(Comparer *comparer, const ProfileMethod *const methods[SIDE_COUNT],
                          const MethodIl *il);
void comparer_free(Comparer *comparer);

/* Adds a point for each site. Unless `pairs`, each is on one side only. */
void sites_compare(Comparer *comparer, const ProfileMethod *const methods[SIDE_COUNT], bool pairs);
void sites_list_values(Comparer *comparer, const ProfileRecord *const sites[SIDE_COUNT]);
/* Only a trace can leave outer types out of a name. */
bool comparer_has_trace(const Comparer *comparer);
