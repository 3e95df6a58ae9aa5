#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "views/runtime/counters.h"

enum { WIDEST_SPARKLINE = 60, LONGEST_SHOWN_UNIT = 3 };

static void add_plain(Text *out, double size)
{
    if (size >= 1e12 || size < 1000)
        text_printf(out, "%.4g", size);
    else if (size >= 1e7)
        text_printf(out, "%.1f%s", size / (size < 1e9 ? 1e6 : 1e9), size < 1e9 ? "M" : "G");
    else
        text_add(out, show_count(round(size)).text);
}

static void add_value(Text *out, const char *unit, double value)
{
    double size = fabs(value);
    text_add(out, value < 0 ? "-" : "");
    if ((strcmp(unit, "B") == 0 || strcmp(unit, "By") == 0) && size < 1e18) {
        text_add(out, show_bytes(round(size)).text);
    } else if (strcmp(unit, "s") == 0 && size > 0 && size < 1e9) {
        text_add(out, show_duration(size * 1e9).text);
    } else {
        add_plain(out, size);
        /* A unit in braces only names what is counted, and 1 is that of a ratio. */
        if (*unit && *unit != '{' && *unit != '1' && strlen(unit) <= LONGEST_SHOWN_UNIT)
            text_printf(out, "%s%s", *unit == '%' ? "" : " ", unit);
    }
}

Cell series_cell(const Page *page, const Series *series, double value, Text *scratch)
{
    Cell cell = cell_of(CELL_NUMBER, value);
    if (cell.type == CELL_UNKNOWN)
        return cell;
    text_add(scratch, series->kind == SERIES_INCREMENT && value > 0 ? "+" : "");
    add_value(scratch, counters_text(page, series->unit), value);
    cell.shown = text_str(scratch);
    cell.tone = value == 0 ? TONE_QUIET : TONE_PLAIN;
    return cell;
}

void series_add_sparkline(const SeriesSummary *summary, bool of_added, size_t width, Text *out)
{
    double steps[WIDEST_SPARKLINE];
    size_t count = MIN(MIN(width, COUNT_OF(steps)), summary->point_count);
    double low = 0;
    double high = 0;
    for (size_t step = 0, i = 0; step < count; step++) {
        steps[step] = NAN; /* the largest of its points, so that no spike is lost */
        for (; i < (step + 1) * summary->point_count / count; i++)
            steps[step] =
                fmax(steps[step], of_added ? summary->points[i].added : summary->points[i].value);
        low = fmin(low, steps[step]);
        high = fmax(high, steps[step]);
    }
    for (size_t step = 0; step < count; step++) {
        double share = high > low ? (steps[step] / 2 - low / 2) / (high / 2 - low / 2) : 0;
        size_t above_lowest = share > 0 ? (size_t)lround(share * (HIGHEST_LEVEL - 1)) : 0;
        text_add(out, lines_level_glyph(isnan(steps[step]) ? 0 : 1 + above_lowest));
    }
}

static void extend_figure(Lines *out, const char *label, const char *unit, double value)
{
    if (!isfinite(value))
        return;
    Text text = {0};
    add_value(&text, unit, value);
    lines_extend(out, TONE_QUIET, "%s ", label);
    lines_extend(out, TONE_PLAIN, "%s  ", text_str(&text));
    text_free(&text);
}

static void add_trend(Lines *out, const char *label, const SeriesSummary *summary, bool of_added)
{
    Text line = {0};
    series_add_sparkline(summary, of_added, WIDEST_SPARKLINE, &line);
    lines_add_fact(out, label, "%s", "");
    lines_extend(out, TONE_ACCENT, "%s", text_str(&line));
    text_free(&line);
}

void series_detail(const Page *page, RowId row, Lines *out)
{
    static const char *const meanings[] = {
        [SERIES_MEAN] = "an EventCounter; a point is the mean of one interval",
        [SERIES_INCREMENT] = "an EventCounter; a point is what one interval added",
        [SERIES_COUNTER] = "a counter; a point is its running total",
        [SERIES_UP_DOWN] = "an up-down counter; a point is its running total",
        [SERIES_GAUGE] = "a gauge; a point is one reading",
        [SERIES_HISTOGRAM] = "a histogram; a point stands for one interval's measurements",
    };
    const Series *series = series_row(page, row)->series;
    const SeriesSummary *summary = &series_row(page, row)->summary;
    const char *unit = counters_text(page, series->unit);
    lines_add(out, TONE_STRONG, "%s", series_row(page, row)->label);
    if (series->description)
        lines_add(out, TONE_PLAIN, "%s", counters_text(page, series->description));
    add_trend(out, "Trend", summary, false);
    lines_add_fact(out, "Points", "%s", isnan(summary->last) ? "none has a value" : "");
    extend_figure(out, "min", unit, summary->min);
    extend_figure(out, "mean", unit, summary->mean);
    extend_figure(out, "max", unit, summary->max);
    if (series->kind == SERIES_HISTOGRAM) {
        lines_add_fact(out, "Measured", "%s", "");
        extend_figure(out, "count", "", summary->count);
        extend_figure(out, "sum", unit, summary->added);
        extend_figure(out, "last p50", unit, summary->quantiles[0]);
        extend_figure(out, "p95", unit, summary->quantiles[1]);
        extend_figure(out, "p99", unit, summary->quantiles[2]);
    } else {
        extend_figure(out, "added", unit, summary->added);
        if (series->kind != SERIES_INCREMENT && !isnan(summary->added))
            add_trend(out, "Change", summary, true);
    }
    lines_start_extras(out);
    lines_add_fact(out, "Kind", "%s", meanings[series->kind]);
    if (*unit)
        lines_add_fact(out, "Unit", "%s", unit);
    lines_add_fact(out, "Times", "%s, from %s to %s",
                   show_counted((double)summary->point_count, "point").text,
                   show_duration((double)summary->points[0].time).text,
                   show_duration((double)summary->points[summary->point_count - 1].time).text);
}
