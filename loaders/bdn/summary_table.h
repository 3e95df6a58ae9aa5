/* The summary that BenchmarkDotNet writes by default, as CSV or Markdown: one mean for each case.
 */
#pragma once

#include "loaders/format.h"
#include "loaders/io/text_table.h"

typedef struct {
    LocalNumber number; /* NAN both ways when the cell has none */
    double unit;        /* in ns or bytes */
    double step;        /* of its last digit */
    bool is_bare;       /* its unit is in the header */
} SummaryAmount;

enum { SUMMARY_MEAN, SUMMARY_ERROR, SUMMARY_ALLOCATED, SUMMARY_AMOUNTS };

typedef struct {
    SummaryAmount amounts[SUMMARY_AMOUNTS];
} SummaryRow;

typedef struct {
    const Loading *loading;
    BenchReport *report;
    Arena arena;
    ARRAY(const char *) titles; /* of the columns, without units */
    size_t naming_columns;      /* they come before the figures */
    size_t columns[SUMMARY_AMOUNTS];
    const char *header_units[SUMMARY_AMOUNTS];
    ARRAY(SummaryRow) rows;
    ARRAY(const char *) names; /* the cells of the naming columns, row after row */
    NumberLocale locale;
    const char *job; /* the id of the only job, where no column gives it */
} SummaryTable;

extern const Format bdn_csv_format, bdn_markdown_format;

bool summary_table_is_header(const TextRow *row);
/* Gives the input an empty report. */
SummaryTable summary_table_begin(const Loading *loading, const char *dialect);
bool summary_table_set_header(SummaryTable *table, const TextRow *header, uint64_t line,
                              Error *error);
bool summary_table_add_row(SummaryTable *table, const TextRow *row, uint64_t line, Error *error);
/* Makes the cases if `ok`, and frees the rest. */
bool summary_table_finish(SummaryTable *table, bool ok, Error *error);
