/* What the files of the CSE view share. */
#pragma once

#include "model/core/line_diff.h"
#include "model/cse/instructions.h"
#include "model/cse/search.h"
#include "views/cse/view.h"

enum { CSE_CHANGES_IN_HEADLINE = 3 };

typedef struct {
    const CseBenchmark *benchmark;
    CseStanding standing;
    CseFigures *figures; /* by experiment */
    bool *listed;        /* by experiment, on the page of those */
    CseEffect effects[CSE_MOST_BITS];
    CseCodeChange **changes; /* by bit, each read when it is first needed */
} Searched;

typedef struct {
    const CseResults *results;
    Searched *searches; /* those that the query keeps */
    size_t count;
    Text before, after; /* the listings of a diff */
    DiffLines diff;
    Arena arena; /* for those changes */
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
void cse_add_place(const CsePlace *place, bool with_file, Text *out); /* Tiles.cs:41-42 */
/* "Tiles.cs:41,43"; nothing when its lines are unknown. */
void cse_add_lines_of(const CseBenchmark *benchmark, unsigned bit, Text *out);
NEVER_NULL const CseCodeChange *cse_code_change(const Page *page, const Searched *search,
                                                unsigned bit);
/* "CSE #07 at Tiles.cs:41, which saves idiv", as far as that is known. */
void cse_describe_bit(const Page *page, const Searched *search, unsigned bit, Text *out);
uint64_t cse_performed(const CseExperiment *experiment); /* until it is compiled, its mask */
/* In which it differs from the default; none when either mask is unknown. */
uint64_t cse_changed_bits(const CseBenchmark *benchmark, uint32_t index);
/* A line for each of those bits, up to the most. */
void cse_describe_changes(const Page *page, const Searched *search, uint32_t index, size_t most,
                          Lines *out);
void cse_add_change(const CseBenchmark *benchmark, uint32_t index,
                    Text *out); /* "adds #07, omits #03" */
