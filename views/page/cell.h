/* A typed value: sorted raw, formatted late. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

/* Colour never carries meaning alone: the text must say the same. */
typedef enum {
    TONE_PLAIN,
    TONE_QUIET,
    TONE_STRONG,
    TONE_GOOD,
    TONE_BAD,
    TONE_DOUBT,
    TONE_ACCENT,
    TONE_COUNT
} Tone;

typedef enum {
    CELL_UNKNOWN, /* null in JSON, empty in CSV */
    CELL_TEXT,
    CELL_FLAG,
    CELL_COUNT,  /* shown with thousands marks */
    CELL_NUMBER, /* shown as it is */
    CELL_SHARE,  /* a fraction, shown as a percentage */
    CELL_MS,
    CELL_NS,
    CELL_BYTES,
} CellType;

typedef struct {
    CellType type;
    Tone tone;
    double number;
    const char *text;
    const char *shown; /* for people, in place of the value; may be NULL */
    const char *brief; /* a shorter form for a narrow screen; may be NULL */
} Cell;

#define UNKNOWN_CELL ((Cell){.type = CELL_UNKNOWN})
#define BLANK_CELL ((Cell){.type = CELL_UNKNOWN, .shown = ""})

Cell cell_text(const char *text);           /* unknown when NULL or empty */
Cell cell_of(CellType type, double number); /* unknown unless finite */
Cell cell_count(uint64_t count);
Cell cell_flag(bool flag);
Cell cell_share(double part, double whole); /* unknown when the whole is 0 */
Cell cell_time(int64_t ns);                 /* in ms; unknown for TIME_UNKNOWN and TIME_NEVER */

/* The cell in these words for people, which go into `scratch`; an unknown one stays as it is. */
PRINTF_LIKE(3, 4) Cell cell_shown_as(Cell cell, Text *scratch, const char *format, ...);
/* An amount that people read as its share of the whole; blank when it is 0. */
Cell cell_weight(double weight, double whole, Text *scratch);

/* Appends the value as people read it. The text is not yet safe for a terminal. */
void cell_show(const Cell *cell, Text *out);
/* Appends a number or a flag as scripts read it. */
void cell_add_value(const Cell *cell, Text *out);
