/* What the files of the CSE view share. */
#pragma once

#include "model/core/line_diff.h"
#include "model/cse/search.h"
#include "views/cse/view.h"

typedef struct {
    const CseBenchmark *benchmark;
    CseStanding standing;
    CseFigures *figures; /* by experiment */
    bool *listed;        /* by experiment, on the page of those */
    CseEffect effects[CSE_MOST_BITS];
} Searched;

typedef struct {
    const CseResults *results;
    Searched *searches; /* those that the query keeps */
    size_t count;
    Text before, after; /* the listings of a diff */
    DiffLines diff;
} CseViewState;

static inline CseViewState *cse_state(const Page *page)
{
    return page->state;
}

/* A row is of one search, and within it an experiment, a bit or a line. */
static inline RowId cse_row(size_t search, size_t index)
{
    return map_pair((uint32_t)search, (uint32_t)index);
}

static inline const Searched *cse_search_at(const Page *page, RowId row)
{
    return &cse_state(page)->searches[row >> 32];
}

static inline uint32_t cse_index_at(RowId row)
{
    return (uint32_t)row;
}

/* Defines a column's getter. */
#define ROW_FACT(name, cell)                                                                       \
    static Cell name(const Page *page, RowId row, Text *scratch)                                   \
    {                                                                                              \
        return (cell);                                                                             \
    }

void cse_show_benchmarks(Page *page);
void cse_show_experiments(Page *page, bool as_tree);
void cse_show_effects(Page *page);
bool cse_show_diff(Page *page, const char *mask, Error *error);
void cse_summarise_page(Page *page);

/* The page's first column, for people only when there are several benchmarks. */
void cse_add_benchmark_column(Page *page);
Tone cse_standing_tone(CseStandingKind kind);
Cell cse_ratio_cell(double ratio, Text *scratch);
Cell cse_interval_cell(double low, double high, Text *scratch);
/* "CSE #07", or the name of a set of knobs. */
void cse_name_bit(const CseBenchmark *benchmark, unsigned bit, Text *out);
