/* Numbers written in an unknown locale. "1,234" has two meanings, so each number is read both ways,
 * and the file as a whole decides which reading holds. */
#pragma once

#include <stdint.h>

#include "model/core/error.h"
#include "model/core/text.h"

typedef enum { DECIMAL_POINT, DECIMAL_COMMA } DecimalMark;

typedef struct {
    double by_mark[2]; /* NAN where the text is no number under that mark */
} LocalNumber;

typedef enum {
    NUMBER_ANY,
    NUMBER_WHOLE, /* so "1,234" and "1.234" are both above a thousand */
} NumberKind;

/* What the numbers so far say about the decimal mark. A zeroed one knows nothing. */
typedef struct {
    uint64_t ruled_out_at[2]; /* by mark: the first line that it cannot read, or 0 */
    uint64_t ambiguous_at;    /* the first line with two meanings, or 0 */
    char ambiguous_text[32];
} NumberLocale;

/* Takes a sign, thousands marks (point, comma, blank or apostrophe), an exponent and a final %. */
bool local_number_parse(Slice text, NumberKind kind, LocalNumber *number);
/* Parses, and learns from it. The error names the line, and calls the number `what`. */
bool number_locale_read(NumberLocale *locale, uint64_t line, const char *what, Slice text,
                        NumberKind kind, LocalNumber *number, Error *error);
/* Learns from a number whose value is not needed. */
void number_locale_observe(NumberLocale *locale, uint64_t line, Slice text);
/* After the last number. Fails if some number still has two meanings. */
bool number_locale_decide(const NumberLocale *locale, DecimalMark *mark, Error *error);
