#include "loaders/bdn/summary_table.h"

#include <math.h>
#include <strings.h>

#include "loaders/bdn/bdn.h"
#include "loaders/bdn/cases.h"
#include "loaders/bdn/summary_names.h"
#include "loaders/io/scan.h"

typedef struct {
    const char *name;
    double size;
} AmountUnit;

/* Micro is the Greek letter, or its sign, or what a Windows code page leaves of either. */
static const AmountUnit time_units[] = {
    {"ns", 1},   {"us", 1e3}, {"\u03BCs", 1e3}, {"\u00B5s", 1e3}, {"\xb5s", 1e3}, {"?s", 1e3},
    {"ms", 1e6}, {"s", 1e9},  {"m", 6e10},      {"h", 3.6e12},    {"d", 8.64e13}, {0}};
static const AmountUnit size_units[] = {
    {"B", 1}, {"KB", 0x1p10}, {"kB", 0x1p10}, {"MB", 0x1p20}, {"GB", 0x1p30}, {"TB", 0x1p40}, {0}};

static const char *const amount_titles[SUMMARY_AMOUNTS] = {"Mean", "Error", "Allocated"};

/* "Mean [ns]" has the unit of its cells. */
static Slice title_of(Slice cell, Slice *unit)
{
    size_t open = slice_ends(cell, "]") ? slice_find_last(cell, '[') : cell.len;
    *unit = slice_from(slice_until(cell, cell.len - (open < cell.len)), open + 1);
    return slice_trim(slice_until(cell, open));
}

static size_t find_column(const TextRow *row, const char *title, size_t from)
{
    Slice unit;
    for (size_t i = from; i < row->cells.count; i++)
        if (slice_equal_in_any_case(title_of(text_row_cell(row, i), &unit), slice_of(title)))
            return i;
    return NO_COLUMN;
}

bool summary_table_is_header(const TextRow *row)
{
    return text_row_find(row, "Method") != NO_COLUMN && find_column(row, "Mean", 0) != NO_COLUMN &&
           text_row_find(row, "workload") == NO_COLUMN;
}

SummaryTable summary_table_begin(const Loading *loading, const char *dialect)
{
    BenchReport *report = loading->input->bench = xcalloc(1, sizeof *report);
    loading->input->format_detail = dialect;
    report->title = report->version = report->os = report->processor = report->architecture =
        report->runtime = "";
    report->cores = NAN;
    report->is_summary = true;
    return (SummaryTable){.loading = loading, .report = report, .job = "DefaultJob"};
}

bool summary_table_set_header(SummaryTable *table, const TextRow *header, uint64_t line,
                              Error *error)
{
    Slice unit;
    for (size_t i = 0; i < header->cells.count; i++) {
        Slice title = title_of(text_row_cell(header, i), &unit);
        ARRAY_PUSH(table->titles, arena_copy(&table->arena, title.data, title.len));
    }
    table->naming_columns = find_column(header, "Mean", 0);
    if (find_column(header, "Mean", table->naming_columns + 1) != NO_COLUMN)
        return line_error(error, line,
                          "two columns are named Mean, which is ambiguous; remove one");
    if (text_row_find(header, "Method") > table->naming_columns)
        return line_error(error, line,
                          "Mean comes before Method, so the parameters cannot be told from the "
                          "figures; keep BenchmarkDotNet's order of columns");
    for (size_t i = 0; i < SUMMARY_AMOUNTS; i++) {
        table->columns[i] = find_column(header, amount_titles[i], table->naming_columns);
        title_of(text_row_cell(header, table->columns[i]), &unit);
        table->header_units[i] = arena_copy(&table->arena, unit.data, unit.len);
    }
    return true;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static double last_step(Slice number)
{
    size_t decimals = 0;
    while (decimals < number.len && is_digit(number.data[number.len - 1 - decimals]))
        decimals++;
    return decimals < number.len ? pow(10, -(double)decimals) : 1;
}

/* The unit may follow a blank of any width, or none. */
static const AmountUnit *take_unit(Slice *cell, const AmountUnit *units, const char *of_header)
{
    size_t end = cell->len;
    while (end && !is_digit(cell->data[end - 1]))
        end--;
    Slice name = slice_trim(slice_from(*cell, end));
    slice_take_prefix(&name, "\u00A0");
    slice_take_prefix(&name, "\u202F");
    *cell = slice_until(*cell, end);
    while (units->name && !slice_is(name.len ? name : slice_of(of_header), units->name))
        units++;
    return units->name ? units : NULL;
}

static bool read_amount(SummaryTable *table, size_t which, Slice cell, uint64_t line,
                        SummaryAmount *amount, Error *error)
{
    bool is_size = which == SUMMARY_ALLOCATED;
    double nothing = is_size && slice_is(cell, "-") ? 0 : NAN;
    *amount = (SummaryAmount){{{nothing, nothing}}, .unit = 1};
    if (slice_is(cell, "NA") || slice_is(cell, "?") ||
        (which != SUMMARY_MEAN && (!cell.len || slice_is(cell, "-"))))
        return true;
    Slice number = cell;
    const AmountUnit *unit =
        take_unit(&number, is_size ? size_units : time_units, table->header_units[which]);
    if (!unit || slice_starts(number, "-"))
        return line_error(
            error, line, "%s is '%.*s', which is not a %s; correct the line, or export JSON",
            amount_titles[which], EXCERPT(cell),
            is_size ? "size with its unit, such as 320 B" : "time with its unit, such as 12.5 ns");
    amount->unit = unit->size;
    amount->step = last_step(number);
    amount->is_bare = number.len == cell.len;
    return number_locale_read(&table->locale, line, amount_titles[which], number,
                              is_size && unit->size == 1 ? NUMBER_WHOLE : NUMBER_ANY,
                              &amount->number, error);
}

bool summary_table_add_row(SummaryTable *table, const TextRow *row, uint64_t line, Error *error)
{
    if (table->rows.count == BDN_MOST_CASES)
        return line_error(error, line, BDN_TOO_MANY_CASES);
    SummaryRow added;
    for (size_t i = 0; i < table->naming_columns; i++) {
        Slice cell = text_row_cell(row, i);
        const char *above =
            table->rows.count ? table->names.items[table->names.count - table->naming_columns] : "";
        ARRAY_PUSH(table->names,
                   slice_is(cell, above) ? above : arena_copy(&table->arena, cell.data, cell.len));
        if (!cell.len && strcasecmp(table->titles.items[i], "Method") == 0)
            return line_error(error, line, "the row has no Method; correct or remove the line");
    }
    for (size_t i = 0; i < SUMMARY_AMOUNTS; i++)
        if (!read_amount(table, i, text_row_cell(row, table->columns[i]), line, &added.amounts[i],
                         error))
            return false;
    for (size_t i = table->naming_columns; i < row->cells.count; i++) {
        Slice cell = text_row_cell(row, i);
        take_unit(&cell, time_units, "");
        if (i != table->columns[SUMMARY_ALLOCATED])
            number_locale_observe(&table->locale, line, cell);
    }
    ARRAY_PUSH(table->rows, added);
    return true;
}

/* BenchmarkDotNet gives every time decimals and no size thousands marks, so the only mark of a
 * number is its decimal one. A spreadsheet may have changed a number that has no unit. */
static double value_of(const SummaryAmount *amount, const DecimalMark *mark)
{
    const double *values = amount->number.by_mark;
    return amount->unit * (mark ? values[*mark] : fmin(values[0], values[1]));
}

static void measure_case(BenchCase *out, const SummaryRow *row, const DecimalMark *mark,
                         Arena *arena)
{
    const SummaryAmount *mean = &row->amounts[SUMMARY_MEAN];
    out->samples = out->median = out->least = out->most = out->allocated = NAN;
    out->mean = value_of(mean, mark) < BDN_LONGEST_NS ? value_of(mean, mark) : NAN;
    if (isnan(out->mean))
        return;
    out->allocated = value_of(&row->amounts[SUMMARY_ALLOCATED], mark);
    BenchLaunch *launch = arena_alloc(arena, sizeof *launch);
    *launch = (BenchLaunch){.quartile = NAN,
                            .median = NAN,
                            .tail = NAN,
                            .quartile_bounds = {NAN, NAN},
                            .mean = out->mean,
                            .mean_error = fmin(fmax(value_of(&row->amounts[SUMMARY_ERROR], mark),
                                                    mean->step * mean->unit / 2),
                                               BDN_LONGEST_NS)};
    out->launches = launch;
    out->launch_count = 1;
}

static bool add_cases(SummaryTable *table, Error *error)
{
    BenchReport *report = table->report;
    DecimalMark mark = DECIMAL_POINT;
    bool is_decided = number_locale_decide(&table->locale, &mark, error);
    if (!table->rows.count)
        return error_set(error, "the table has no rows; check that the run or the copy finished");
    if (!is_decided && table->rows.items[0].amounts[SUMMARY_MEAN].is_bare)
        return false;
    Input *input = table->loading->input;
    summary_names_add_cases((NamingColumns){table->titles.items, table->naming_columns,
                                            table->names.items, table->rows.count, table->job,
                                            input->member ? input->member : input->path},
                            report);
    for (size_t i = 0; i < table->rows.count; i++)
        measure_case(&report->cases.items[i], &table->rows.items[i], is_decided ? &mark : NULL,
                     &report->arena);
    bdn_finish_report(table->loading);
    return true;
}

bool summary_table_finish(SummaryTable *table, bool ok, Error *error)
{
    ok = ok && add_cases(table, error);
    arena_free(&table->arena);
    ARRAY_FREE(table->titles);
    ARRAY_FREE(table->rows);
    ARRAY_FREE(table->names);
    return ok;
}

static bool recognise_csv(Slice head)
{
    return text_table_recognise(head, summary_table_is_header);
}

static bool load_csv(const Loading *loading, Error *error)
{
    SummaryTable table = summary_table_begin(loading, "BenchmarkDotNet CSV");
    LineReader lines = line_reader_open(loading->source);
    TextTable csv;
    bool ok = (text_table_open(&csv, &lines, summary_table_is_header) ||
               error_set(error, "the header is cut; copy the file again")) &&
              summary_table_set_header(&table, &csv.header, lines.number, error);
    while (ok && text_table_next(&csv, error))
        ok = summary_table_add_row(&table, &csv.row, lines.number, error);
    ok = ok && !csv.failed && line_reader_check(&lines, error);
    text_table_free(&csv);
    line_reader_free(&lines);
    return summary_table_finish(&table, ok, error);
}

const Format bdn_csv_format = {"benchmarkdotnet-csv", recognise_csv, load_csv};
