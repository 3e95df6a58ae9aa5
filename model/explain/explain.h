/* How the time for a unit of work changed between two sides, and the methods that account for it.
 * docs/explain.md gives the method. */
#pragma once

#include "model/explain/changes.h"

typedef enum {
    DIRECTION_UNKNOWN,
    DIRECTION_SAME,
    DIRECTION_SLOWER,
    DIRECTION_FASTER
} ChangeDirection;

/* Amounts are ns for one unit, or for one second; without times, they are shares of the samples. */
typedef struct {
    CostTable table;
    Audit audit;
    ChangeRules rules;
    FoundChanges changes; /* its rows are in order, and a method has one */
    bool has_work;        /* on both sides; without it only the table is set */
    ChangeDirection direction;
    double running[SIDE_COUNT];
    double threads;             /* that worked at once; rows are divided by it */
    double remainder;           /* of the change in the whole, which no row has */
    double rest[COUNTED_BYTES]; /* the same by kind, as far as it is known */
    double warm_up;             /* the part of that which is a longer warm-up, if it matters */
    double lost_r2r;            /* the same for compiling what had R2R code on the other side */
    double unnamed[SIDE_COUNT]; /* running time in no known method */
    double noise;               /* see noise_between_replicates */
    bool queues;                /* the rows kept the threads so busy that other work waited */
} Explanation;

/* Takes over the runs, of which each side has one or more. It borrows the timing, which is NULL
 * unless a benchmark gives a ratio. */
Explanation explain(Runs runs, const ProfileSides *profiles, const BenchJudgement *timing,
                    const BenchRules *rules);
/* Whether only the side with the longer HTTP calls opened a connection for each. */
bool explanation_blames_connecting(const Explanation *explanation, const MethodChange *row);
void explanation_free(Explanation *explanation);
/* Whether samples without a name on the other side could be those of the row. */
bool explanation_may_lack_names(const Explanation *explanation, const MethodChange *row);
const char *direction_name(ChangeDirection direction);
ChangeDirection direction_of_timing(const BenchJudgement *timing);
