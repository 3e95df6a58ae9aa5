/* Whether a cost center is worth optimising: a checklist, and the decision that follows from it.
 * docs/studies.md gives the reasons. */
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

typedef struct {
    Check checks[CHECK_COUNT];
    Status status;
    const char *reason;
} Checklist;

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
} Evidence;

/* Fails only for a mistake in the study. Free the checklist either way. */
bool attribution_decide(const Evidence *evidence, Checklist *checklist, Error *error);
void checklist_free(Checklist *checklist);
const char *check_name(CheckKind kind);
const char *check_purpose(CheckKind kind);
const char *attribution_decision_name(Status status); /* proceed, negative or blocked */
/* What these inputs of the workspace's study hold. */
InputSpan study_loaded(const Workspace *workspace, InputRefs refs, Arena *arena);

/* For the parts of the checklist. */
PRINTF_LIKE(4, 5)
void check_settle(Check *check, Arena *arena, Status status, const char *format, ...);
PRINTF_LIKE(3, 4) void check_note(Check *check, Arena *arena, const char *format, ...);
void attribution_check_builds(const Evidence *evidence, Check *check);
void attribution_check_symbols(const Evidence *evidence, Check *check);
void attribution_check_chain(const Evidence *evidence, Check *check);
bool attribution_check_duty(const Evidence *evidence, Check *check, Error *error);
bool attribution_check_counter(const Evidence *evidence, const CounterControl *control,
                               Check *check, Error *error);
void attribution_check_sensitivity(const Evidence *evidence, Check *check);
void attribution_check_sentinels(const Evidence *evidence, Check *check);
void attribution_check_observer(const Evidence *evidence, Check *check);
