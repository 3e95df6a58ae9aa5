/* Lines of prose for people, in runs of one tone. A zeroed value is empty. */
#pragma once

#include "model/core/array.h"
#include "views/page/cell.h"

typedef struct {
    const char *text;
    Tone tone;
} Span;

typedef struct {
    size_t first_span, span_count;
    int hang; /* the column at which a screen continues it; 0 for the usual one */
} Line;

typedef struct {
    Arena arena;
    ARRAY(Span) spans;
    ARRAY(Line) lines;
    size_t essential; /* how many lines a small space should show; 0 for all */
} Lines;

PRINTF_LIKE(3, 4) void lines_add(Lines *lines, Tone tone, const char *format, ...); /* a new line */
PRINTF_LIKE(3, 4)
void lines_extend(Lines *lines, Tone tone, const char *format, ...); /* the last line */
/* A new line that starts with a label, padded so that the values line up. */
PRINTF_LIKE(3, 4) void lines_add_fact(Lines *lines, const char *label, const char *format, ...);
void lines_copy(Lines *lines, const Lines *from, size_t count); /* appends its first lines */
void lines_copy_range(Lines *lines, const Lines *from, size_t first, size_t end);
void lines_start_extras(Lines *lines);                       /* what follows is not essential */
void lines_text(const Lines *lines, size_t line, Text *out); /* appends it without tones */
void lines_free(Lines *lines);                               /* leaves it empty and usable */

typedef struct {
    double share;
    const char *glyph;
    Tone tone;
} BarPart;

/* Extends the last line with a bar; what the parts leave over is drawn as empty. */
void lines_extend_bar(Lines *lines, const BarPart *parts, size_t count, int width);
/* Appends a bar for one share, for use in a cell. */
void lines_add_bar_to(Text *out, double share, int width);
enum { HIGHEST_LEVEL = 8 };
const char *lines_level_glyph(size_t level); /* from a blank at 0 to a full block */
/* Appends one glyph for each value, as high as its part of the largest. */
void lines_add_sparkline_to(Text *out, const double *values, size_t count);
