/* What EventCounters and Metrics published: one series for each instrument and set of tags. */
#pragma once

#include "model/core/array.h"
#include "model/core/names.h"

typedef enum {
    SERIES_MEAN,      /* an EventCounter or a PollingCounter: the mean of each interval */
    SERIES_INCREMENT, /* an incrementing EventCounter: what each interval added */
    SERIES_COUNTER,   /* this and the next: the running total */
    SERIES_UP_DOWN,
    SERIES_GAUGE,
    SERIES_HISTOGRAM, /* the mean of each interval, or its median if the runtime gives no sum */
} SeriesKind;

enum { QUANTILE_COUNT = 3 }; /* 0.5, 0.95 and 0.99 */

/* One interval, dated by its end. What the runtime did not say is NAN. */
typedef struct {
    int64_t time;
    double value;
    double added; /* the change of a counter, or the sum of a histogram's measurements */
    double count; /* of measurements */
    double quantiles[QUANTILE_COUNT];
} SeriesPoint;

typedef struct {
    NameId provider, name, tags, unit, description;
    uint32_t process;
    SeriesKind kind;
    ARRAY(SeriesPoint) points; /* in time order */
} Series;

/* A zeroed value is empty. */
typedef struct {
    ARRAY(Series) series;
    ARRAY(NameId) problems; /* what the runtime reported about collecting them */
} Counters;

const char *series_kind_name(SeriesKind kind);
void series_add_point(Series *series, SeriesPoint point);
void counters_free(Counters *counters);
