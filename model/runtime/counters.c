#include "model/runtime/counters.h"

const char *series_kind_name(SeriesKind kind)
{
    static const char *const names[] = {
        [SERIES_MEAN] = "mean",       [SERIES_INCREMENT] = "increment",
        [SERIES_COUNTER] = "counter", [SERIES_UP_DOWN] = "up-down",
        [SERIES_GAUGE] = "gauge",     [SERIES_HISTOGRAM] = "histogram",
    };
    return names[kind];
}

/* Points come from one timer thread at a time, so they are nearly always in order. */
void series_add_point(Series *series, SeriesPoint point)
{
    size_t at = series->points.count;
    ARRAY_PUSH(series->points, point);
    for (; at && series->points.items[at - 1].time > point.time; at--)
        series->points.items[at] = series->points.items[at - 1];
    series->points.items[at] = point;
}

void counters_free(Counters *counters)
{
    for (size_t i = 0; i < counters->series.count; i++)
        ARRAY_FREE(counters->series.items[i].points);
    ARRAY_FREE(counters->series);
    ARRAY_FREE(counters->problems);
}
