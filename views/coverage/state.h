/* What the parts of the coverage view share. */
#pragma once

#include "model/coverage/diff.h"
#include "views/coverage/options.h"
#include "views/page/view.h"

typedef enum { ROW_METHOD, ROW_VERSION, ROW_GROUP, ROW_CHANGE, ROW_MODULE } CoverageRowKind;

typedef struct {
    const char *name;
    CoverageTotals totals;
} CoverageGroup;

typedef struct {
    Coverage coverage, baseline;
    IdList kept; /* the methods that the query keeps, by name */
    CoverageTotals totals;
    bool narrowed; /* some methods are not kept */
    ARRAY(CoverageGroup) groups;
    CoverageDiff diff;
    IdList late_modules;
    RowIds rows; /* the first level */
} CoverageState;

static inline RowId coverage_row(CoverageRowKind kind, size_t index)
{
    return map_pair(kind, (uint32_t)index);
}

static inline CoverageRowKind coverage_row_kind(RowId row)
{
    return (CoverageRowKind)(row >> 32);
}

/* The method of a method, version or change row. */
MethodId coverage_row_method(const CoverageState *state, RowId row);
void coverage_first_level(const Page *page, RowId parent, RowIds *out);

/* Each gives the page its rows and columns. */
void coverage_list_methods(Page *page, CoverageState *state);
void coverage_list_changes(Page *page, CoverageState *state);
void coverage_list_groups(Page *page, CoverageState *state);
void coverage_list_upgrades(Page *page, CoverageState *state);

Slice coverage_group_of(const Trace *trace, const Method *method, const char *grouping);
void coverage_method_detail(const Page *page, RowId row, Lines *out);
/* The summary, the headline and the findings. */
void coverage_summarise(Page *page, const CoverageState *state);
