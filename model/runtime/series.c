#include "model/runtime/series.h"

#include <math.h>
#include <string.h>

static double add_known(double sum, double value)
{
    return isnan(sum) ? value : isnan(value) ? sum : sum + value;
}

SeriesSummary series_summarise(const Series *series, int64_t from, int64_t to)
{
    SeriesSummary summary = {NULL, 0, NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN, NAN}};
    double weights = 0;
    double weighted = 0;
    for (size_t i = 0; i < series->points.count; i++) {
        const SeriesPoint *point = &series->points.items[i];
        if (point->time < from || point->time > to)
            continue;
        if (summary.point_count++ == 0)
            summary.points = point;
        summary.added = add_known(summary.added, point->added);
        summary.count = add_known(summary.count, point->count);
        if (!isnan(point->quantiles[0]))
            memcpy(summary.quantiles, point->quantiles, sizeof summary.quantiles);
        if (isnan(point->value))
            continue;
        double weight = point->count > 0 ? point->count : 1;
        weights += weight;
        weighted += weight * point->value;
        summary.last = point->value;
        summary.min = fmin(summary.min, point->value);
        summary.max = fmax(summary.max, point->value);
    }
    if (weights > 0)
        summary.mean = weighted / weights;
    return summary;
}
