#include "loaders/counters/readings.h"

#include <math.h>
#include <time.h>

#include "loaders/io/scan.h"
#include "model/core/number.h"
#include "model/core/sort.h"

#define NS_PER_SECOND ((int64_t)1000 * NS_PER_MS)

/* A rate's unit ends in its interval, as in "(Count / 1 sec)". */
static void split_title(Names *names, ToolReading reading, Series *series)
{
    Slice title = reading.title;
    size_t open = slice_find_last(title, '(');
    if (!slice_ends(title, ")") || !slice_ends(slice_until(title, open), " ")) {
        series->name = names_intern(names, title);
        return;
    }
    Slice unit = slice_from(slice_until(title, title.len - 1), open + 1);
    if (reading.is_rate && slice_ends(unit, " sec")) {
        series->description = names_intern(names, title);
        unit = slice_trim(slice_until(unit, slice_find_last(unit, '/')));
    }
    series->name = names_intern(names, slice_trim(slice_until(title, open)));
    series->unit = slice_is(unit, "Count") ? 0 : names_intern(names, unit);
}

/* A histogram has a reading for each percentile. Gives which, or QUANTILE_COUNT. */
static size_t take_percentile(Slice tags, Text *others)
{
    static const char *const percentiles[QUANTILE_COUNT] = {"Percentile=50", "Percentile=95",
                                                            "Percentile=99"};
    size_t found = QUANTILE_COUNT;
    text_clear(others);
    while (tags.len) {
        Slice tag = slice_take_until(&tags, ",");
        size_t i = 0;
        while (i < QUANTILE_COUNT && !slice_is(tag, percentiles[i]))
            i++;
        found = MIN(found, i);
        if (i == QUANTILE_COUNT && tag.len) {
            text_separate(others, ",");
            text_add_slice(others, tag);
        }
    }
    return found;
}

void counter_readings_add(CounterReadings *readings, ToolReading reading)
{
    Trace *trace = readings->export.trace;
    size_t quantile = take_percentile(reading.tags, &readings->tags);
    Series wanted = {.provider = names_intern(trace->names, reading.provider),
                     .tags = names_intern(trace->names, text_slice(&readings->tags)),
                     .kind = quantile < QUANTILE_COUNT ? SERIES_HISTOGRAM
                             : reading.is_rate         ? SERIES_INCREMENT
                                                       : SERIES_GAUGE};
    split_title(trace->names, reading, &wanted);
    const uint32_t identity[] = {wanted.provider, wanted.name, wanted.tags, wanted.unit,
                                 wanted.kind};
    uint32_t *index =
        map_slot(&readings->series_by_identity, map_hash_bytes(identity, sizeof identity, 0));
    if (*index == NO_ID) {
        *index = (uint32_t)trace->counters.series.count;
        ARRAY_PUSH(trace->counters.series, wanted);
    }
    SeriesPoint point = {reading.time, reading.value, NAN, NAN, {NAN, NAN, NAN}};
    if (wanted.kind == SERIES_INCREMENT)
        point.added = reading.value;
    if (wanted.kind == SERIES_HISTOGRAM) {
        point.quantiles[quantile] = reading.value;
        point.value = point.quantiles[0];
    }
    ARRAY_PUSH(trace->counters.series.items[*index].points, point);
}

static int by_time(const void *points, uint32_t a, uint32_t b)
{
    return COMPARE(((const SeriesPoint *)points)[a].time, ((const SeriesPoint *)points)[b].time);
}

/* The percentiles of one interval are written one after another, each with its own time. */
static bool join_percentile(SeriesPoint *into, SeriesPoint point)
{
    for (size_t i = 0; i < QUANTILE_COUNT; i++) {
        if (isnan(point.quantiles[i]) || !isnan(into->quantiles[i]) ||
            point.time - into->time >= NS_PER_SECOND / 2)
            continue;
        into->quantiles[i] = point.quantiles[i];
        into->value = into->quantiles[0];
        return true;
    }
    return false;
}

static void settle_points(Series *series, int64_t start)
{
    SeriesPoint *read = series->points.items;
    size_t count = series->points.count;
    uint32_t *order = sort_new_ids(count, by_time, read);
    memset(&series->points, 0, sizeof series->points);
    for (size_t i = 0; i < count; i++) {
        SeriesPoint point = read[order[i]];
        point.time -= start;
        if (!i || !join_percentile(&ARRAY_LAST(series->points), point))
            ARRAY_PUSH(series->points, point);
    }
    free(order);
    free(read);
}

bool counter_readings_finish(CounterReadings *readings, int64_t start, bool ok)
{
    Trace *trace = readings->export.trace;
    Counters *counters = &trace->counters;
    for (size_t n = 0; n < counters->series.count; n++)
        for (size_t i = 0; i < counters->series.items[n].points.count; i++)
            start = MIN(start, counters->series.items[n].points.items[i].time);
    for (size_t n = 0; n < counters->series.count; n++) {
        settle_points(&counters->series.items[n], start);
        trace->duration = MAX(trace->duration, ARRAY_LAST(counters->series.items[n].points).time);
    }
    trace->has_times = true;
    trace_process(trace, 0);
    map_free(&readings->series_by_identity);
    text_free(&readings->tags);
    return export_finish(&readings->export, ok);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The next run of digits, or -1. `digits` tells how long it was. */
static int take_number(Slice *text, size_t *digits)
{
    enum { MOST_DIGITS = 9 };
    while (text->len && !is_digit(*text->data))
        *text = slice_from(*text, 1);
    int value = 0;
    for (*digits = 0; text->len && is_digit(*text->data); *text = slice_from(*text, 1))
        if (*digits < MOST_DIGITS && ++*digits)
            value = value * 10 + (*text->data - '0');
    return *digits ? value : -1;
}

static int hour_of_day(Slice text, int hour)
{
    static const char *const halves[][2] = {{"AM", "PM"},
                                            {"am", "pm"},
                                            {"a.", "p."},
                                            {"\uC624\uC804", "\uC624\uD6C4"},
                                            {"\u4E0A\u5348", "\u4E0B\u5348"}};
    for (size_t i = 0; i < COUNT_OF(halves) && hour <= 12; i++)
        for (int half = 0; half < 2; half++)
            if (slice_has(text, halves[i][half]))
                return hour % 12 + 12 * half;
    return hour;
}

bool counter_time_parse(Slice text, DateOrder order, int64_t *time)
{
    Slice rest = text;
    int parts[6];
    size_t digits[6];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if ((parts[i] = take_number(&rest, &digits[i])) < 0)
            return false;
    bool year_first = digits[0] == 4;
    int year = parts[year_first ? 0 : 2];
    /* Thai dates count from 543 BC. */
    year += year < 100 ? 2000 : year > 2500 ? -543 : 0;
    struct tm stated = {.tm_year = year - 1900,
                        .tm_mon = parts[year_first || order == DAY_FIRST] - 1,
                        .tm_mday = parts[year_first ? 2 : order == MONTH_FIRST],
                        .tm_hour = hour_of_day(text, parts[3]),
                        .tm_min = parts[4],
                        .tm_sec = parts[5]};
    struct tm valid = stated;
    if (year < 1990 || year > 2200)
        return false;
    int64_t seconds = timegm(&valid);
    if (valid.tm_year != stated.tm_year || valid.tm_mon != stated.tm_mon ||
        valid.tm_hour != stated.tm_hour || valid.tm_mday != stated.tm_mday)
        return false;
    *time = seconds * NS_PER_SECOND;
    size_t len = 0;
    if (rest.len > 1 && *rest.data == '.' && is_digit(rest.data[1])) {
        double fraction = take_number(&rest, &len);
        *time += llround(fraction * pow(10, 9 - (double)len));
    }
    int sign = slice_starts(rest, "+") - slice_starts(rest, "-");
    int hours = take_number(&rest, &len);
    int minutes = len == 4 ? hours % 100 : take_number(&rest, &(size_t){0});
    hours /= len == 4 ? 100 : 1;
    if (sign && hours < 24 && minutes >= 0 && minutes < 60)
        *time -= (int64_t)sign * (hours * 60 + minutes) * 60 * NS_PER_SECOND;
    return true;
}
