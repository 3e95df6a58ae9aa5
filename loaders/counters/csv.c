#include <math.h>

#include "loaders/counters/counters.h"
#include "loaders/counters/readings.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"

enum { TIMESTAMP, PROVIDER, TITLE, TYPE, VALUE, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"Timestamp", "Provider", "Counter Name",
                                                       "Counter Type", "Mean/Increment"};

typedef struct {
    int64_t times[2];       /* by DateOrder */
    NameId provider, title; /* in the export's texts */
    bool is_rate;
    LocalNumber value;
} CounterRow;

typedef struct {
    CounterReadings readings;
    TextTable table;
    size_t columns[COLUMN_COUNT];
    ARRAY(CounterRow) rows;
    bool ruled_out[2]; /* by DateOrder */
} CounterTable;

static bool is_header(const TextRow *row)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (text_row_find(row, column_names[i]) == NO_COLUMN)
            return false;
    return true;
}

static bool recognise(Slice head)
{
    return text_table_recognise(head, is_header);
}

static Slice cell(const CounterTable *csv, size_t column)
{
    return text_row_cell(&csv->table.row, csv->columns[column]);
}

static bool read_row(CounterTable *csv, Error *error)
{
    Export *export = &csv->readings.export;
    uint64_t line = export->lines.number;
    CounterRow row = {.provider = names_intern(export->texts, cell(csv, PROVIDER)),
                      .title = names_intern(export->texts, cell(csv, TITLE)),
                      .is_rate = slice_equal_in_any_case(cell(csv, TYPE), slice_of("Rate")),
                      .value = {{NAN, NAN}}};
    bool fails[2];
    for (DateOrder order = MONTH_FIRST; order <= DAY_FIRST; order++)
        fails[order] = csv->ruled_out[order] ||
                       !counter_time_parse(cell(csv, TIMESTAMP), order, &row.times[order]);
    if (fails[MONTH_FIRST] && fails[DAY_FIRST])
        return line_error(error, line,
                          "'%.*s' is not a date and time with seconds, written as in the lines "
                          "above; use the file as dotnet-counters wrote it",
                          EXCERPT(cell(csv, TIMESTAMP)));
    Slice value = cell(csv, VALUE);
    if (!slice_is(value, "NaN") && !slice_ends(value, "Infinity") &&
        !number_locale_read(&csv->table.locale, line, "the value", value, NUMBER_ANY, &row.value,
                            error))
        return false;
    memcpy(csv->ruled_out, fails, sizeof fails);
    ARRAY_PUSH(csv->rows, row);
    return true;
}

/* Only differences count. Read in the wrong order, a step past midnight would take a month. */
static DateOrder order_of_dates(const CounterTable *csv)
{
    if (csv->ruled_out[MONTH_FIRST] || csv->ruled_out[DAY_FIRST])
        return csv->ruled_out[MONTH_FIRST] ? DAY_FIRST : MONTH_FIRST;
    double spans[2] = {0, 0};
    for (size_t i = 1; i < csv->rows.count; i++)
        for (size_t order = 0; order < 2; order++)
            spans[order] += fabs(
                (double)(csv->rows.items[i].times[order] - csv->rows.items[i - 1].times[order]));
    return spans[DAY_FIRST] < spans[MONTH_FIRST] ? DAY_FIRST : MONTH_FIRST;
}

/* Tags follow the title in square brackets, with semicolons for their commas. */
static Slice split_tags(Slice title, Text *tags)
{
    text_clear(tags);
    size_t open = MIN(slice_find(title, ")[") + 1, title.len);
    open = open < title.len && !slice_has(slice_until(title, open), "=") ? open
                                                                         : slice_find(title, "[");
    if (!slice_ends(title, "]") || open == title.len)
        return title;
    text_add_slice(tags, slice_from(slice_until(title, title.len - 1), open + 1));
    text_replace(tags, 0, ';', ',');
    return slice_until(title, open);
}

static bool add_rows(CounterTable *csv, Error *error)
{
    const Names *texts = csv->readings.export.texts;
    /* The tool writes a decimal point in every culture, and no thousands marks. */
    DecimalMark mark = DECIMAL_POINT;
    if (!number_locale_decide(&csv->table.locale, &mark, error) &&
        (csv->table.separator.mark != ',' || strchr(csv->table.locale.ambiguous_text, ',')))
        return false;
    DateOrder order = order_of_dates(csv);
    Text tags = {0};
    for (size_t i = 0; i < csv->rows.count; i++) {
        const CounterRow *row = &csv->rows.items[i];
        Slice title = split_tags(names_slice(texts, row->title), &tags);
        counter_readings_add(&csv->readings,
                             (ToolReading){row->times[order], names_slice(texts, row->provider),
                                           title, text_slice(&tags), row->is_rate,
                                           row->value.by_mark[mark]});
    }
    text_free(&tags);
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    CounterTable csv = {.readings.export = export_begin(loading, "dotnet-counters CSV")};
    Export *export = &csv.readings.export;
    bool ok = text_table_open(&csv.table, &export->lines, is_header) ||
              error_set(error, "the header is cut; copy the file again");
    for (size_t i = 0; ok && i < COLUMN_COUNT; i++) {
        csv.columns[i] = text_row_find(&csv.table.header, column_names[i]);
        ok = text_table_check_unique(&csv.table, csv.columns[i], error);
    }
    if (ok) {
        while (ok && text_table_next(&csv.table, error))
            ok = read_row(&csv, error);
        ok = export_end_of_lines(export, ok && !csv.table.failed, error) && add_rows(&csv, error);
        export_doubt_last_line(export);
    }
    text_table_free(&csv.table);
    ARRAY_FREE(csv.rows);
    return counter_readings_finish(&csv.readings, TIME_NEVER, ok);
}

const Format counters_csv_format = {"dotnet-counters-csv", recognise, load};
