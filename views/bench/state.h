/* What the files of the Bench view share. */
#pragma once

#include "model/bench/gates.h"
#include "model/bench/history.h"
#include "model/bench/pgo_effect.h"
#include "model/core/number.h"
#include "views/bench/view.h"

/* What 80 columns leave for the name of a case. */
enum { BRIEF_NAME_BYTES = 24 };

typedef struct {
    const char *name;
    IdList members; /* of comparison.pairs */
} BenchGroup;

typedef ARRAY(BenchHistory) BenchHistories;

typedef struct {
    BenchRules rules;
    BenchPool subject, base;
    BenchSeriesList subjects, bases; /* the series that the options keep */
    bool compares;
    const BenchJob *base_job;   /* with --base-job */
    BenchComparison comparison; /* when nothing is compared, each pair has only a subject */
    bool several_jobs;
    bool jobs_share_runtime; /* so a runtime cannot stand for a generated id */
    IdList order;            /* of the pairs, as they are listed */
    ARRAY(BenchGroup) groups;

    BenchMarks marks;         /* for every history; add them before the histories are built */
    BenchPool everything;     /* with --history: the reports of both sides */
    BenchSeriesList followed; /* the series that have a history */
    BenchHistories histories; /* one for each of those */

    BenchPool without_pgo[SIDE_COUNT]; /* the reports that --pgo-off names */
    PgoStudy pgo;
} BenchState;

/* sides.c: pools the inputs, lists them on the page, and keeps the series that were asked for. */
bool bench_choose_sides(Page *page, BenchState *state, Error *error);
void bench_keep_series(const Page *page, const BenchPool *pool, BenchSeriesList *out);
void bench_show_inputs(Page *page, const BenchPool *pool, bool as_base);

/* order.c: sorts by their numbers the reports that a folder, an archive or a shell put in order. */
void bench_order_reports(const Workspace *workspace, InputList *inputs);

/* cases.c */
void bench_list_cases(Page *page, BenchState *state);

/* history.c */
void bench_follow(Page *page, BenchState *state);
void bench_list_history(Page *page, BenchState *state);
void bench_describe_step(const BenchPoint *point, Text *out); /* "became ... in REPORT" */
void bench_describe_history(const BenchHistory *history, Lines *out);

/* pgo.c */
bool bench_mark_profile_updates(Page *page, BenchState *state, Error *error);
bool bench_list_pgo_effect(Page *page, BenchState *state, Error *error);

/* detail.c */
void bench_describe_pair(const BenchState *state, const BenchPair *pair, Lines *out);

/* summary.c: the headline, the facts, the warnings and the findings. */
void bench_summarise_page(Page *page, const BenchState *state);

/* words.c */
typedef struct {
    BenchDoubt doubt;
    const char *id, *label; /* for scripts, and for people */
    const char *warning_id, *meaning;
} DoubtWords;

extern const DoubtWords bench_doubt_words[]; /* ends with a zeroed row */
const char *bench_job_label(const BenchState *state, const BenchJob *job);
Cell bench_name_cell(const BenchCase *result, Text *scratch);
const char *bench_identity(const BenchState *state, const BenchSeries *series, Text *scratch);
double bench_ratio_of_times(const BenchPair *pair); /* of the two times shown; may be NaN */
Tone bench_change_tone(BenchChange change);
Shown bench_show_time(double ns);    /* "-" for NaN */
Shown bench_show_date(int64_t date); /* 2026-03-05 03:03 */
void bench_add_histogram(Text *out, Sorted values, Bounds scale, size_t width);
/* A glyph for each value, or for each few when they exceed the width; a blank for NaN. */
void bench_add_levels(Text *out, const double *values, size_t count, Bounds scale, size_t width);
