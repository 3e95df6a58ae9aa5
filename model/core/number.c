#include "model/core/number.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/core/array.h"

Shown show_count(double count)
{
    Shown shown = {0};
    double size = fabs(count);
    if (!(size < 1e18)) {
        snprintf(shown.text, sizeof shown.text, "%.3g", count);
    } else if (size < 1000 && fabs(size - round(size)) > 1e-9) {
        snprintf(shown.text, sizeof shown.text, size < 1 ? "%.2g" : "%.1f", count);
    } else {
        char digits[24];
        int len = snprintf(digits, sizeof digits, "%.0f", size);
        char *out = shown.text;
        if (count <= -0.5)
            *out++ = '-';
        for (int i = 0; i < len; i++) {
            if (i > 0 && (len - i) % 3 == 0)
                *out++ = ',';
            *out++ = digits[i];
        }
    }
    return shown;
}

Shown show_share(double fraction)
{
    Shown shown;
    if (fraction > 0 && fraction < 0.0005)
        return (Shown){"<0.1%"};
    if (fraction >= 0.9995 && fraction < 1 - 1e-12)
        return (Shown){">99.9%"};
    snprintf(shown.text, sizeof shown.text, "%.1f%%", fraction * 100);
    return shown;
}

Shown show_limit(double fraction)
{
    Shown shown;
    bool is_short = fabs(fraction * 1000 - round(fraction * 1000)) < 1e-9;
    snprintf(shown.text, sizeof shown.text, is_short ? "%.1f%%" : "%.9g%%", fraction * 100);
    return shown;
}

static Shown three_digits(double value, const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; unit + 1 < unit_count && fabs(value) >= 999.5; unit++)
        value /= 1000;
    double size = fabs(value);
    int decimals = size >= 99.95 || (unit == 0 && size == floor(size)) ? 0 : size >= 9.995 ? 1 : 2;
    Shown shown;
    if (size < 1e15)
        snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, units[unit]);
    else
        snprintf(shown.text, sizeof shown.text, "%.3g %s", value, units[unit]);
    return shown;
}

Shown show_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return three_digits(ns, units, COUNT_OF(units));
}

Shown show_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return three_digits(bytes, units, COUNT_OF(units));
}

Shown show_counted(double count, const char *noun)
{
    Shown shown = show_count(count);
    size_t len = strlen(shown.text);
    const char *plural = noun[strlen(noun) - 1] == 's' || strstr(noun, "launch") ? "es" : "s";
    snprintf(shown.text + len, sizeof shown.text - len, " %s%s", noun, count == 1 ? "" : plural);
    return shown;
}

Shown show_exact(double value)
{
    Shown shown;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(shown.text, sizeof shown.text, "%.*g", digits, value == 0 ? 0 : value);
        if (strtod(shown.text, NULL) == value)
            break;
    }
    return shown;
}

/* Reads a leading decimal number, and returns what follows it or NULL. */
static const char *leading_decimal(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    size_t len = (size_t)(end - text);
    return len && len <= strspn(text, "+-.0123456789eE") && isfinite(*value) ? end : NULL;
}

bool parse_decimal(const char *text, double *value)
{
    const char *rest = leading_decimal(text, value);
    return rest && !*rest;
}

bool parse_whole(const char *text, uint64_t *value)
{
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *value = strtoull(text, NULL, 10);
    return errno == 0;
}

bool parse_percent(const char *text, double *fraction)
{
    double percent = 0;
    const char *rest = leading_decimal(text, &percent);
    *fraction = percent / 100;
    return rest && (!*rest || strcmp(rest, "%") == 0) && percent >= 0;
}

bool parse_duration(const char *text, int64_t *ns)
{
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"", 1e6}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 6e10}};
    double value = 0;
    const char *rest = leading_decimal(text, &value);
    if (!rest || value < 0)
        return false;
    rest += strspn(rest, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(rest, units[i].suffix) == 0 && value * units[i].ns < 9e18) {
            *ns = llround(value * units[i].ns);
            return true;
        }
    }
    return false;
}

Shown show_ratio(double ratio)
{
    Shown shown = {"-"};
    if (ratio >= 999.5 && ratio < 1e9)
        return show_count(round(ratio));
    if (ratio >= 1e9 || (ratio < 0.0095 && ratio > 0))
        snprintf(shown.text, sizeof shown.text, "%.1g", ratio);
    else if (!isnan(ratio))
        snprintf(shown.text, sizeof shown.text, "%.*f", ratio < 9.995 ? 2 : ratio < 99.95, ratio);
    return shown;
}
