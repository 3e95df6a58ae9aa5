/* An amount on both sides, and whether noise can explain its change. */
#pragma once

#include "model/explain/work.h"

/* Small, because every method is tested. */
#define EXPLAIN_ALPHA 0.001

/* Sums over all the units of a side. */
typedef struct {
    double sum, by_slot[SLOTS];
    double variance; /* of the sum, from the chance in its samples and events */
    double events;
} SideAmount;

typedef struct {
    SideAmount sides[SIDE_COUNT];
} Amount;

/* A change has a sign: 1 if the subject has more, and -1 if the baseline has. */
static inline int heavy_side(int sign)
{
    return sign > 0 ? SIDE_SUBJECT : SIDE_BASE;
}

static inline double work_per_unit(const Work *work, int side, double sum)
{
    return work->sides[side].units > 0 ? sum / work->sides[side].units : 0;
}

static inline double amount_per_unit(const Work *work, const Amount *amount, int side)
{
    return work_per_unit(work, side, amount->sides[side].sum);
}

static inline double amount_change(const Work *work, const Amount *amount)
{
    return amount_per_unit(work, amount, SIDE_SUBJECT) - amount_per_unit(work, amount, SIDE_BASE);
}

/* The claim that the heavy side has more than `factor` times the other, and `margin` on top. */
typedef struct {
    int sign;
    double factor, margin;
} Excess;

/* By how much two launches of one program differ by chance: the rules' threshold with replicates,
 * and otherwise what `bench` assumes of a lone launch. */
double noise_allowance(const Work *work, const BenchRules *rules);
bool noise_rules_out(const Work *work, const Amount *amount, Excess excess);
/* By the chance in samples and events alone: for amounts that a slow run changes together. */
bool noise_counts_rule_out(const Work *work, const Amount *amount, Excess excess, double alpha);
/* The p-value of the first test. */
double noise_chance(const Work *work, const Amount *amount, Excess excess);
/* The deviation between replicates over that of independent samples; NAN without replicates. */
double noise_between_replicates(const Work *work, const Amount *amount);
