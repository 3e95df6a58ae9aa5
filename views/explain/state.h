/* What the parts of the explain view share. */
#pragma once

#include "model/core/number.h"
#include "model/explain/contest.h"
#include "views/page/inputs.h"

typedef struct {
    const Contest *contest;
    const Blame *blame;
    const char *evidence; /* follows the method's name: "ran as Tier-1 before and ..." */
    const char *identity;
} ExplainRow;

typedef struct {
    Contests contests;
    ARRAY(ExplainRow) rows;
} ExplainState;

extern const Option OPTION_EXPLAIN_BENCHMARK;

static inline const Suspect *row_suspect(const ExplainRow *row, SuspectId id)
{
    return &row->contest->explanation.ledger.suspects.items[id];
}

/* sides.c: pairs the inputs, lists them on the page, and explains each pair. */
bool explain_find_contests(Page *page, ExplainState *state, Error *error);

/* words.c */
void explain_add_evidence(Contest *contest, const Blame *blame, Text *out);
void explain_add_change(const Contest *contest, Text *out);  /* "is 31% slower" */
void explain_add_sentence(const ExplainRow *row, Text *out); /* "24 points are in ..." */
Shown explain_show_points(double fraction);                  /* +24 */

/* rows.c */
ExplainState *explain_compute(Page *page, Error *error); /* the page's state; NULL on failure */
void explain_list_rows(Page *page, const ExplainState *state);
void explain_describe_row(const ExplainRow *row, Lines *out);
bool explain_open_tree(const Page *page, RowId id, Jump *jump, Text *message);

/* summary.c: the headline, the facts and the findings. */
void explain_summarise(Page *page, const ExplainState *state);
