#pragma once

#include <math.h>

#include "model/bench/compare.h"
#include "model/explain/explain.h"

/* One program or benchmark, on both sides. */
typedef struct {
    const char *name;       /* "" for the only program */
    const char *short_name; /* for people */
    const char *benchmark;  /* the value of --benchmark that opens it; NULL for a program */
    bool is_timed;          /* as a benchmark */
    BenchJudgement timing;
    bool is_traced; /* on both sides; without that there is no explanation */
    Explanation explanation;
} Comparison;

typedef ARRAY(Comparison *) Comparisons;

static inline ChangeDirection comparison_direction(const Comparison *comparison)
{
    return comparison->is_timed ? direction_of_timing(&comparison->timing)
                                : comparison->explanation.direction;
}

static inline bool comparison_has_changed(const Comparison *comparison)
{
    return comparison->explanation.changes.rows.count ||
           comparison_direction(comparison) >= DIRECTION_SLOWER;
}

/* Of the time for one unit of work, subject over base; NAN without such a unit. */
static inline double comparison_ratio(const Comparison *comparison)
{
    const Explanation *explanation = &comparison->explanation;
    const double *wholes = explanation->rules.wholes;
    return comparison->is_timed ? comparison->timing.ratio
           : explanation->has_work && work_has_unit(&explanation->table.work)
               ? wholes[SIDE_SUBJECT] / wholes[SIDE_BASE]
               : NAN;
}

/* The part of that change which no row has, as a fraction of the base's time. */
static inline double comparison_remainder(const Comparison *comparison)
{
    const Explanation *explanation = &comparison->explanation;
    double change = comparison_ratio(comparison) - 1;
    return explanation->has_work && !isnan(change)
               ? explanation->remainder / explanation->rules.wholes[SIDE_BASE]
               : change;
}
