/* Which code each method had during a scope, and where the samples landed. */
#pragma once

#include "model/cost/profile.h"
#include "model/trace/platform.h"
#include "model/workspace.h"

typedef enum { ANSWER_NO, ANSWER_MAYBE, ANSWER_YES } Answer;

/* A bit for each CodeKind. */
typedef uint16_t KindSet;
#define KIND_BIT(kind) ((KindSet)(1U << (kind)))
#define JITTED_KINDS ((KindSet)(KIND_BIT(CODE_JIT + 1) - KIND_BIT(CODE_MINOPT)))
#define INSTRUMENTED_KINDS (KIND_BIT(CODE_TIER0_INSTRUMENTED) | KIND_BIT(CODE_TIER1_INSTRUMENTED))
#define PRECOMPILED_KINDS (KIND_BIT(CODE_R2R) | KIND_BIT(CODE_NGEN) | KIND_BIT(CODE_AOT))

typedef struct {
    double self;       /* working samples with this version innermost */
    bool ran;          /* it is on some sample's stack */
    uint8_t in_effect; /* Answer: could calls reach it during the scope? */
} VersionCoverage;

typedef struct {
    double self;
    KindSet kinds;      /* in effect, or perhaps so */
    KindSet sure_kinds; /* certainly in effect */
    bool present;       /* a managed method that existed during the scope */
} MethodCoverage;

typedef struct {
    const Trace *trace;
    const Quality *quality;
    RuntimeEvidence evidence; /* of the processes in scope */
    Platform platform;
    TimeRange window;
    VersionCoverage *versions;
    MethodCoverage *methods;
    double work, waits, polled, unplaced; /* as in a CostProfile */
    bool has_r2r_code;
} Coverage;

typedef struct {
    size_t methods, r2r_methods, jit_methods, interpreted_methods, aot_methods, ngen_methods;
    size_t r2r_then_jit_methods, upgraded_methods, rejected_methods, failed_lookup_methods;
    size_t sure_r2r_methods;
    size_t unsure_other_methods; /* without R2R code, and perhaps not there during the scope */
    double self;
    double self_by_kind[CODE_KIND_COUNT];
} CoverageTotals;

Coverage coverage_compute(const Input *input, const Scope *scope, Platform platform, bool raw);
void coverage_free(Coverage *coverage);

void coverage_add_to_totals(const Coverage *coverage, MethodId method, CoverageTotals *totals);
/* Without this, no R2R method means that we do not know, not that there was none. */
bool coverage_can_show_r2r(const Coverage *coverage);
/* With this, a method that shows no R2R code had none. */
bool coverage_shows_all_r2r(const Coverage *coverage);
CodeKind coverage_kind(const Coverage *coverage, VersionId version);
/* Replaces `out` with all the method's versions, oldest first. */
void coverage_history(const Coverage *coverage, MethodId method, IdList *out);
/* The same, and after them the thunks of an async method. */
void coverage_all_code(const Coverage *coverage, MethodId method, IdList *out);
/* The version with most samples, or NO_ID when none was sampled. */
VersionId coverage_main_version(const Coverage *coverage, MethodId method);
/* Did R2R code replace interpreted code during the scope? `time` may become TIME_UNKNOWN. */
Answer coverage_upgrade(const Coverage *coverage, MethodId method, int64_t *time);
/* The R2R modules that were loaded after interpretation had begun. */
void coverage_late_modules(const Coverage *coverage, IdList *out);

/* The kinds with all JIT tiers taken as one, and that set as text: "r2r+jit", or "unknown". */
KindSet kind_set_families(KindSet kinds);
void kind_set_status(KindSet kinds, Text *out);
