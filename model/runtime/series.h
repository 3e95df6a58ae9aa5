/* A series within a range of time. */
#pragma once

#include "model/runtime/counters.h"

/* A figure that no point gives is NAN. */
typedef struct {
    const SeriesPoint *points;
    size_t point_count;
    double last, min, max;
    double mean;         /* of the measurements where intervals count them, else of the points */
    double added, count; /* summed */
    double quantiles[QUANTILE_COUNT]; /* of the last interval that has any */
} SeriesSummary;

SeriesSummary series_summarise(const Series *series, int64_t from, int64_t to);
