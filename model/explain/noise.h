/* How much a set of samples changed, and whether noise can explain it. docs/explain.md gives the
 * reasons for the limits. */
#pragma once

#include "model/bench/judge.h"
#include "model/explain/ledger.h"

#define LEAST_CHANGE 0.05
#define LEAST_REPLICATED_CHANGE 0.02
#define EXPLAIN_ALPHA 0.001

/* What the subject's whole is measured against. */
typedef enum {
    ANCHOR_BENCHMARK, /* the time for one operation */
    ANCHOR_METHODS,   /* the methods that kept their proportions */
    ANCHOR_DOUBTFUL,  /* the same, but a change the other way in the rest would look alike */
    ANCHOR_NONE,      /* no method is known to be unchanged, so both are taken to do equal work */
} Anchor;

typedef struct {
    Anchor anchor;
    double ratio;        /* the subject's whole over the base's, for the same work */
    double sample_ratio; /* the same from the samples alone */
    bool has_steady_methods;
    bool is_firm;                 /* they clearly agree on the ratio */
    const BenchJudgement *timing; /* NULL without a benchmark */
    double least;                 /* the smallest change that is listed */
    double dispersion; /* variance between replicates, over that of independent samples */
    size_t freedom;    /* of that estimate; 0 when noise is not measured */
    bool any_share_moved;
} Yardstick;

typedef struct {
    double shares[SIDE_COUNT];
    double points; /* the change, as a fraction of the base's whole */
    double score;  /* in deviations */
    bool share_moved, beyond_noise;
} Difference;

/* The ledger has been examined, and has work on both sides. It borrows the timing. */
Yardstick yardstick_for(Ledger *ledger, const BenchJudgement *timing);
/* Of the chosen charges. `host` is the method that they lie in, or NULL for several. */
Difference difference_of_chosen(const Ledger *ledger, const Yardstick *yardstick,
                                const Suspect *host);
double difference_chance(const Difference *difference, const Yardstick *yardstick);

typedef struct {
    double weights[SIDE_COUNT];
} SideWeights;

/* By suspect, of the charges that no row has claimed. The caller frees it. */
SideWeights *ledger_sum_at(const Ledger *ledger, ChargePlace place);
void ledger_choose_at(Ledger *ledger, ChargePlace place, SuspectId suspect);
double points_of(const Ledger *ledger, const Yardstick *yardstick, const SideWeights *sums);
