#include "loaders/io/local_number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "loaders/io/line_reader.h"
#include "loaders/io/scan.h"
#include "model/core/array.h"
#include "model/core/number.h"

enum { LONGEST_NUMBER = 63 };

/* Sums and times in nanoseconds stay finite below this, and quotients above its inverse. */
#define LARGEST_NUMBER 1e30

static size_t leading_digits(Slice text)
{
    size_t count = 0;
    while (count < text.len && text.data[count] >= '0' && text.data[count] <= '9')
        count++;
    return count;
}

static bool take_thousands_mark(Slice *text, DecimalMark decimal)
{
    /* No-break space in UTF-8 and in a Windows code page, its narrow form, and a curly quote. */
    static const char *const marks[] = {" ",           "'", "\xc2\xa0", "\xa0", "\xe2\x80\xaf",
                                        "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (slice_take_prefix(text, marks[i]))
            return true;
    return slice_take_prefix(text, decimal == DECIMAL_POINT ? "," : ".");
}

static size_t move_digits(Slice *text, char **out)
{
    size_t count = leading_digits(*text);
    memcpy(*out, text->data, count);
    *out += count;
    *text = slice_from(*text, count);
    return count;
}

static double read_with(Slice text, DecimalMark decimal, bool *grouped)
{
    char plain[LONGEST_NUMBER + 1];
    char *out = plain;
    if (slice_take_prefix(&text, "-") || slice_take_prefix(&text, "\xe2\x88\x92"))
        *out++ = '-';
    else
        slice_take_prefix(&text, "+");
    bool leading_zero = slice_starts(text, "0");
    size_t group = move_digits(&text, &out);
    while (take_thousands_mark(&text, decimal)) {
        /* India groups by two, but the last group has three digits everywhere. */
        if (leading_zero || group < (*grouped ? 2U : 1U) || group > 3)
            return NAN;
        *grouped = true;
        group = move_digits(&text, &out);
    }
    if (slice_take_prefix(&text, decimal == DECIMAL_POINT ? "." : ",")) {
        *out++ = '.';
        move_digits(&text, &out);
    }
    bool has_exponent = text.len && (text.data[0] | 0x20) == 'e';
    if ((*grouped && (group != 3 || has_exponent)) || (text.len && !has_exponent))
        return NAN;
    memcpy(out, text.data, text.len);
    out[text.len] = 0;
    double value = 0;
    if (!parse_decimal(plain, &value) || fabs(value) >= LARGEST_NUMBER)
        return NAN;
    return fabs(value) < 1 / LARGEST_NUMBER ? 0 : value;
}

bool local_number_parse(Slice text, NumberKind kind, LocalNumber *number)
{
    uint64_t whole = 0;
    if (scan_whole(text, &whole)) {
        *number = (LocalNumber){{(double)whole, (double)whole}};
        return true;
    }
    if (slice_ends(text, "%"))
        text = slice_trim(slice_until(text, text.len - 1));
    if (text.len == 0 || text.len > LONGEST_NUMBER)
        return false;
    bool grouped[2] = {false, false};
    double *values = number->by_mark;
    for (DecimalMark mark = DECIMAL_POINT; mark <= DECIMAL_COMMA; mark++) {
        values[mark] = read_with(text, mark, &grouped[mark]);
        if (kind == NUMBER_WHOLE && values[mark] != floor(values[mark]))
            values[mark] = NAN;
    }
    if (kind == NUMBER_WHOLE && !isnan(values[0]) && !isnan(values[1]) && grouped[0] != grouped[1])
        values[grouped[DECIMAL_POINT] ? DECIMAL_COMMA : DECIMAL_POINT] = NAN;
    return !isnan(values[0]) || !isnan(values[1]);
}

/* False when the number needs a mark that an earlier one ruled out. */
static bool learn(NumberLocale *locale, uint64_t line, const LocalNumber *number)
{
    for (size_t mark = 0; mark < 2; mark++) {
        if (!isnan(number->by_mark[mark]) || locale->ruled_out_at[mark])
            continue;
        if (locale->ruled_out_at[1 - mark])
            return false;
        locale->ruled_out_at[mark] = line;
    }
    return true;
}

bool number_locale_read(NumberLocale *locale, uint64_t line, const char *what, Slice text,
                        NumberKind kind, LocalNumber *number, Error *error)
{
    if (!local_number_parse(text, kind, number))
        return line_error(error, line,
                          "%s is '%.*s', which is not a %snumber; correct or remove the line", what,
                          EXCERPT(text), kind == NUMBER_WHOLE ? "whole " : "");
    if (!learn(locale, line, number)) {
        bool had_point = locale->ruled_out_at[DECIMAL_COMMA] != 0;
        return line_error(
            error, line,
            "%s is '%.*s', but line %llu makes the %s the decimal mark; write every number one way",
            what, EXCERPT(text), (unsigned long long)locale->ruled_out_at[had_point],
            had_point ? "point" : "comma");
    }
    if (!locale->ambiguous_at && islessgreater(number->by_mark[0], number->by_mark[1])) {
        locale->ambiguous_at = line;
        snprintf(locale->ambiguous_text, sizeof locale->ambiguous_text, "%.*s", EXCERPT(text));
    }
    return true;
}

void number_locale_observe(NumberLocale *locale, uint64_t line, Slice text)
{
    LocalNumber number;
    if (!locale->ruled_out_at[0] && !locale->ruled_out_at[1] &&
        local_number_parse(text, NUMBER_ANY, &number))
        learn(locale, line, &number);
}

bool number_locale_decide(const NumberLocale *locale, DecimalMark *mark, Error *error)
{
    *mark = locale->ruled_out_at[DECIMAL_POINT] ? DECIMAL_COMMA : DECIMAL_POINT;
    if (!locale->ambiguous_at || locale->ruled_out_at[0] || locale->ruled_out_at[1])
        return true;
    return line_error(error, locale->ambiguous_at,
                      "'%s' is ambiguous: no number in the file shows whether that is a decimal "
                      "mark or a thousands separator; save it without thousands separators, or "
                      "with another number of decimals",
                      locale->ambiguous_text);
}
