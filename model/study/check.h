/* One line of an attribution checklist, and what it is made from. */
#pragma once

#include "model/bench/timings.h"
#include "model/cost/estimate.h"
#include "model/study/study.h"

typedef enum {
    CHECK_BUILDS,
    CHECK_SYMBOLS,
    CHECK_SCOPE,
    CHECK_UNKNOWN,
    CHECK_SHARE,
    CHECK_CHAIN,
    CHECK_DUTY,
    CHECK_BRANCH,
    CHECK_MEMORY,
    CHECK_SENSITIVITY,
    CHECK_SENTINELS,
    CHECK_OBSERVER,
    CHECK_COUNT
} CheckKind;

typedef struct {
    Status status;           /* none where it does not apply, or is waived */
    const char *figures;     /* one line */
    double value, low, high; /* of its main figure; each may be NaN */
    ARRAY(const char *) notes;
} Check;

/* What a checklist is made from. Its text goes into the arena. */
typedef struct {
    const Workspace *workspace; /* the study's */
    const StudyCell *cell;
    const Estimate *estimate;
    const char *pattern;
    IdList centers;
    ShareEstimate share;
    EstimateRules rules;
    Arena *arena;
    const Verdicts *on_center; /* what `clrlens cost --center` says of the cell */
} Evidence;

const char *check_name(CheckKind kind);  /* in JSON and study files */
const char *check_title(CheckKind kind); /* for people */
const char *check_purpose(CheckKind kind);
Verdict check_verdict(const Check *check, CheckKind kind, Arena *arena);
PRINTF_LIKE(4, 5)
void check_settle(Check *check, Arena *arena, Status status, const char *format, ...);
PRINTF_LIKE(3, 4) void check_note(Check *check, Arena *arena, const char *format, ...);

void check_builds(const Evidence *evidence, Check *check);
void check_symbols(const Evidence *evidence, Check *check);
void check_chain(const Evidence *evidence, Check *check);
bool check_duty(const Evidence *evidence, Check *check, Error *error);
bool check_counter(const Evidence *evidence, const CounterControl *control, Check *check,
                   Error *error);
void check_sensitivity(const Evidence *evidence, Check *check);
void check_sentinels(const Evidence *evidence, Check *check);
void check_observer(const Evidence *evidence, Check *check);
