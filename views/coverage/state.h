/* What the parts of the coverage view share. */
#pragma once

#include "model/coverage/diff.h"
#include "model/coverage/reasons.h"
#include "views/coverage/options.h"
#include "views/page/view.h"

typedef enum {
    ROW_METHOD,
    ROW_VERSION,
    ROW_GROUP,
    ROW_CHANGE,
    ROW_MODULE,
    ROW_COMPILED
} CoverageRowKind;

typedef struct {
    const char *name;
    CoverageTotals totals;
    MethodId hottest; /* this and the next only in a group of one reason */
    size_t guessed;
} CoverageGroup;

typedef struct {
    const CompiledMethod *entry;
    const char *name;
    Answer used;
} CompiledRow;

typedef struct {
    Coverage coverage, baseline;
    ModuleImages images;
    IdList kept; /* the methods that the query keeps, by name */
    CoverageTotals totals;
    bool narrowed; /* some methods are not kept */
    ARRAY(CoverageGroup) groups;
    ARRAY(CompiledRow) compiled;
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
/* Without samples, the columns about them are only for scripts. */
void coverage_add_columns(Page *page, const Column *columns, size_t count);
void coverage_first_level(const Page *page, RowId parent, RowIds *out);

/* Each gives the page its rows and columns. */
void coverage_list_methods(Page *page, CoverageState *state);
void coverage_list_changes(Page *page, CoverageState *state);
void coverage_list_groups(Page *page, CoverageState *state);
void coverage_list_upgrades(Page *page, CoverageState *state);
void coverage_list_compiled(Page *page, CoverageState *state);

/* reasons.c */
/* Whether --status and the reason in --within keep its row. They leave totals and gates alone. */
bool coverage_lists_method(const Page *page, MethodId method);
Cell coverage_why_cell(const Reason *reason, Text *scratch);
void coverage_describe_reason(const Reason *reason, Lines *out);
void coverage_warn_of_files(Page *page, const ModuleImages *images);

Slice coverage_group_of(const Trace *trace, const Method *method, const char *grouping);
void coverage_method_detail(const Page *page, RowId row, Lines *out);
/* The summary, the headline and the findings. */
void coverage_summarise(Page *page, const CoverageState *state);
