/* Names the cases of a summary table, from the columns before its figures. */
#pragma once

#include "model/bench/bench.h"

typedef struct {
    const char *const *titles;
    size_t column_count;
    const char *const *cells; /* row after row */
    size_t row_count;
    const char *job;  /* the id of the only job, where no column gives it */
    const char *path; /* which names the class, where no column does */
} NamingColumns;

/* Adds a case for each row, with its names and job, and gives the report its title. */
void summary_names_add_cases(NamingColumns columns, BenchReport *report);
