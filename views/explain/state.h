/* What the parts of the explain view share. */
#pragma once

#include "model/core/number.h"
#include "model/explain/comparison.h"
#include "model/source/line_cost.h"
#include "views/page/inputs.h"

typedef struct {
    const Comparison *comparison;
    const MethodChange *change;
    const char *evidence; /* follows the method's name: "ran as Tier-1 before and ..." */
    const char *identity;
    HotLine line;
    const char *place; /* "Audit.cs:17", or NULL */
} ExplainRow;

typedef struct {
    Comparisons comparisons;
    ARRAY(ExplainRow) rows;
    const char *side_names[SIDE_COUNT];
} ExplainState;

extern const Option OPTION_EXPLAIN_BENCHMARK;

static inline const CandidateMethod *row_method(const ExplainRow *row, CandidateId id)
{
    return table_method(&row->comparison->explanation.table, id);
}

/* sides.c: pairs the inputs, lists them on the page, and explains each pair. */
bool explain_find_comparisons(Page *page, ExplainState *state, Error *error);

/* words.c */
Slice explain_short_name(const CandidateMethod *method);
void explain_add_evidence(Comparison *comparison, const MethodChange *change, Text *out);
void explain_add_sentence(const ExplainRow *row, Text *out); /* "Work.Parse added 24 ns ..." */
const char *explain_unit_words(const Work *work);            /* " per request" */
const char *explain_kind_words(Spent spent);                 /* "lock waits" */
Shown explain_show_amount(const Work *work, double amount);  /* 24 ns, or a share */
Shown explain_show_change(const Work *work, double change);  /* +24 ns */

/* headline.c */
/* "is 30% slower: 14 ms → 18 ms per operation" */
void explain_add_change(const Comparison *comparison, Text *out);
void explain_write_headline(Page *page, const ExplainState *state);

/* rows.c */
ExplainState *explain_compute(Page *page, Error *error); /* the page's state; NULL on failure */
void explain_list_rows(Page *page, const ExplainState *state);
void explain_describe_row(const ExplainRow *row, bool names_comparison, Lines *out);
bool explain_open_tree(const Page *page, RowId id, Jump *jump, Text *message);
bool explain_open_lines(const Page *page, RowId id, Jump *jump, Text *message);

/* remedies.c */
const char *explain_remedy(const ExplainRow *row); /* NULL when there is nothing to do */

/* summary.c: the headline, the facts and the findings. */
void explain_summarise(Page *page, ExplainState *state);
