/* Writes a page for people or for scripts. */
#pragma once

#include "views/output/output.h"

typedef struct {
    const char *name;
    size_t usual_top;    /* rows given unless --top says otherwise; 0 for all */
    bool exports_stacks; /* it writes the page's call tree, not its rows */
    bool holds_verdicts; /* otherwise they go to standard error */
    void (*write)(const Outline *outline, FILE *out); /* NULL for mibc, which holds no page */
} Writer;

#define WRITER_CHOICES "text|json|csv|md|folded|speedscope|pprof"

const Writer *writer_named(const char *name); /* NULL when absent */
void writer_write(const Writer *writer, const Page *page, FILE *out);
