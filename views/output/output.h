/* The formats, and what they share. */
#pragma once

#include <stdio.h>

#include "views/page/display.h"
#include "views/page/outline.h"

void text_write(const Outline *outline, FILE *out);
void json_write(const Outline *outline, FILE *out);
void csv_write(const Outline *outline, FILE *out);
void markdown_write(const Outline *outline, FILE *out);
void stacks_write_folded(const Outline *outline, FILE *out);
void stacks_write_speedscope(const Outline *outline, FILE *out);
void pprof_write(const Outline *outline, FILE *out);

/* Each line, made safe for a terminal, after the prefix. */
void output_write_lines(const Lines *lines, const char *prefix, FILE *out);
void output_write_verdicts(const Page *page, FILE *out);
/* Fills `lines` when details are wanted and the row has one. */
void output_row_detail(const Page *page, RowId row, Audience audience, Lines *lines);
bool output_is_nested(const Outline *outline);
void json_add_string(Text *out, Slice text);
/* Moves `call` on to the next that has samples of its own, and gives its centers, innermost first.
 */
bool stacks_next_path(const struct CallTree *tree, uint32_t *call, IdList *centers);
