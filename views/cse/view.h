#pragma once

#include "views/cse/options.h"
#include "views/page/view.h"

extern const View cse_view;

void cse_summarise(const Input *input, Text *out);
/* The one benchmark that has this name, or that the pattern matches; NULL on failure. */
const CseBenchmark *cse_benchmark_named(const CseResults *results, const char *name, Error *error);

/* What a row of a CSE page is about. */
typedef struct {
    const CseResults *results;     /* NULL when the page shows none */
    const CseBenchmark *benchmark; /* NULL when the row leaves it open */
    uint64_t mask;                 /* to start from when queueing one by hand */
} CseSelection;

CseSelection cse_selection(const Page *page, RowId row);
