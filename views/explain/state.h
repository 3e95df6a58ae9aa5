/* What the parts of the explain view share. */
#pragma once

#include "model/bench/compare.h"
#include "model/core/number.h"
#include "model/explain/explain.h"
#include "views/page/inputs.h"

/* One program or benchmark, on both sides. */
typedef struct {
    const char *name;       /* "" for the only program */
    const char *short_name; /* for people */
    const char *benchmark;  /* the value of --benchmark that opens it; NULL for a program */
    bool is_timed;
    BenchJudgement timing;
    double base_ns; /* for one operation */
    bool is_traced; /* on both sides; without that there is no explanation */
    Explanation explanation;
} Contest;

typedef struct {
    const Contest *contest;
    const Blame *blame;
    const char *evidence; /* follows the method's name: "ran as Tier-1 before and ..." */
    const char *identity;
} ExplainRow;

typedef struct {
    ARRAY(Contest *) contests;
    ARRAY(ExplainRow) rows;
} ExplainState;

extern const Option OPTION_EXPLAIN_BENCHMARK;

static inline const Suspect *row_suspect(const ExplainRow *row, SuspectId id)
{
    return &row->contest->explanation.ledger.suspects.items[id];
}

static inline bool contest_has_changed(const Contest *contest)
{
    return contest->explanation.blames.count ||
           (contest->is_timed && contest->timing.change < BENCH_UNSURE);
}

/* sides.c: pairs the inputs, lists them on the page, and explains each pair. */
bool explain_find_contests(Page *page, ExplainState *state, Error *error);

/* words.c */
void explain_add_evidence(Contest *contest, const Blame *blame, Text *out);
void explain_add_change(const Contest *contest, Text *out);  /* "is 31% slower" */
void explain_add_sentence(const ExplainRow *row, Text *out); /* "24 points are in ..." */
Shown explain_show_points(double fraction);                  /* +24 */

/* rows.c */
void explain_list_rows(Page *page, ExplainState *state);
bool explain_open_tree(const Page *page, RowId id, Jump *jump, Text *message);

/* gate.c */
Verdict explain_judge_cause(Page *page, const ExplainState *state, const char *wanted);

/* summary.c: the headline, the facts and the findings. */
void explain_summarise(Page *page, const ExplainState *state);
