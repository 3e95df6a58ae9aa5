/* Numbers as people read and type them. The locale plays no part. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NS_PER_MS = 1000000 };

/* Returned by value, so that `show_count(n).text` can be a printf argument. */
typedef struct {
    char text[48];
} Shown;

Shown show_count(double count);    /* 1,979; 12.5 when it is not whole */
Shown show_share(double fraction); /* 12.4%; never 0.0% or 100.0% unless it is exactly so */
Shown show_ratio(double ratio);    /* 1.03, 12.5, 31,250, 0.004 */
Shown show_limit(double fraction); /* 3.0%, 0.04%: a share that a user gave, never rounded */
Shown show_duration(double ns);    /* 412 ms */
Shown show_bytes(double bytes);    /* 2.6 MB */
Shown show_counted(double count, const char *noun); /* 1 method, 1,979 methods */
Shown show_exact(double value); /* the shortest text that reads back as the same double */

bool parse_decimal(const char *text, double *value);    /* finite, and the whole text */
bool parse_whole(const char *text, uint64_t *value);    /* digits only */
bool parse_percent(const char *text, double *fraction); /* 3 or 3% gives 0.03 */
bool parse_duration(const char *text, int64_t *ns);     /* 1.5s, 200ms, 30us; bare is ms */
