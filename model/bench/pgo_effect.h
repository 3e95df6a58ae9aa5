/* What PGO does for benchmarks, from runs with it on and off in one or two builds. */
#pragma once

#include "model/bench/compare.h"
#include "model/core/side.h"

enum { PGO_ON, PGO_OFF, SWITCH_COUNT };

/* Where a change between builds comes from. In the order of how much each needs a look. */
typedef enum {
    FROM_PROFILE, /* it shows only with PGO on */
    FROM_BOTH,
    FROM_CODE, /* it shows with PGO off too */
    FROM_UNSURE,
    FROM_NOTHING,
    FROM_UNMEASURED,
    FROM_COUNT
} ChangeSource;

typedef struct {
    double value, low, high; /* NAN when unknown */
} Ratio;

typedef struct {
    const BenchCase *first;
    const BenchSeries *series[SIDE_COUNT][SWITCH_COUNT]; /* NULL where it was not run */
    bool ambiguous;                                      /* several jobs stand in one place */
    BenchJudgement effect[SIDE_COUNT];                   /* on over off */
    BenchJudgement change[SWITCH_COUNT];                 /* new over old */
    Ratio from_profile;                                  /* the change on, over the change off */
    ChangeSource source;
} PgoCase;

typedef struct {
    Ratio ratio; /* on over off: the geometric mean of the cases */
    size_t cases, faster, slower;
} PgoEffect;

/* A zeroed study is empty. It borrows its series. */
typedef struct {
    ARRAY(PgoCase) cases;
    Map case_by_name;
    PgoEffect effects[SIDE_COUNT];
    size_t sources[FROM_COUNT];
} PgoStudy;

/* By its environment. With TieredPGO=0 alone, the JIT still uses static profiles. */
bool pgo_effect_job_turns_off(const BenchJob *job);
bool pgo_effect_job_keeps_static(const BenchJob *job);

void pgo_study_add(PgoStudy *study, const BenchSeries *series, int build, int pgo);
void pgo_study_judge(PgoStudy *study, const BenchRules *rules);
void pgo_study_free(PgoStudy *study);
const char *change_source_name(ChangeSource source); /* NULL when unmeasured */
