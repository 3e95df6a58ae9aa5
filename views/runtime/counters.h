/* The state of a counters page, and how its figures read. */
#pragma once

#include "model/runtime/series.h"
#include "views/runtime/shared.h"

typedef struct {
    const Series *series;
    const char *label; /* Provider/name{tags} */
    SeriesSummary summary;
} SeriesRow;

typedef struct {
    const Trace *trace;
    ARRAY(SeriesRow) rows;
} CountersState;

/* A row id holds a series in its high half, and one of its points in the low half. */
static inline const SeriesRow *series_row(const Page *page, RowId row)
{
    return &((const CountersState *)page->state)->rows.items[row >> 32];
}

static inline const char *counters_text(const Page *page, NameId name)
{
    return trace_text(((const CountersState *)page->state)->trace, name);
}

/* A value in the series' unit, such as 2.6 MB. */
Cell series_cell(const Page *page, const Series *series, double value, Text *scratch);
/* The values, or what each interval added, in at most `width` glyphs. */
void series_add_sparkline(const SeriesSummary *summary, bool of_added, size_t width, Text *out);
void series_detail(const Page *page, RowId row, Lines *out);
