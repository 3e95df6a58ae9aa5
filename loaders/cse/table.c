#include "loaders/cse/table.h"

#include <math.h>
#include <string.h>

#include "loaders/io/text_table.h"
#include "model/core/sort.h"
#include "model/cse/search.h"

enum { MOST_ROWS_EACH = 65536, NS_PER_US = 1000 };

/* The numbers come first, and of them the whole ones. */
typedef enum {
    INDEX,
    CSES,
    SIZE,
    SCORE,
    PERF,
    BENCHMARK,
    MASK,
    STATE,
    PERFORMED,
    METHOD,
    PARENT,
    SAME_AS,
    FIELD_COUNT
} TableField;
enum { NUMBER_COUNT = PERF + 1 };
static const char *const titles[] = {"Index",     "NumCse",    "CodeSize", "PerfScore",
                                     "Perf",      "Benchmark", "Mask",     "State",
                                     "Performed", "Method",    "Parent",   "SameAs"};

typedef struct {
    uint64_t line, mask, performed, parent, same_as;
    bool has_performed, has_parent, has_same_as;
    uint32_t benchmark;
    CseState state;
    LocalNumber numbers[NUMBER_COUNT], ratio;
} TableRow;

typedef struct {
    TextTable table;
    size_t columns[FIELD_COUNT], ratio_column;
    CseResults *results;
    ARRAY(TableRow) rows;
    Error *error;
} Reader;

static bool is_header(const TextRow *row)
{
    static const TableField needed[] = {BENCHMARK, MASK, PERF};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (text_row_find(row, titles[needed[i]]) == NO_COLUMN)
            return false;
    return true;
}

static bool is_digits(Slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
    return text.len > 0;
}

/* The reference tool writes numbers in the user's culture and quotes nothing, so a decimal comma
 * splits each of its last four columns in two. */
static void rejoin_decimals(TextTable *table)
{
    TextRow *row = &table->row;
    if (!slice_is(slice_trim(text_slice(&table->header_line)), CSE_REFERENCE_COLUMNS))
        return;
    for (size_t at = text_row_find(&table->header, "PerfScore");
         at + 1 < row->cells.count && row->cells.count > table->header.cells.count; at++)
        if (is_digits(text_row_cell(row, at)) && is_digits(text_row_cell(row, at + 1)))
            text_row_join(row, at, 1);
}

static Slice cell_of(const Reader *reader, TableField field)
{
    return text_row_cell(&reader->table.row, reader->columns[field]);
}

static bool read_number(Reader *reader, size_t column, NumberKind kind, LocalNumber *number)
{
    Slice text = text_row_cell(&reader->table.row, column);
    *number = (LocalNumber){{NAN, NAN}};
    if (!text.len || slice_is(text, "NaN") || slice_is(text, "∞") || slice_is(text, "Infinity"))
        return true;
    return text_table_amount(&reader->table, column, kind, number, reader->error);
}

static uint32_t benchmark_named(CseResults *results, Slice name)
{
    size_t at = results->all.count;
    while (at && !slice_is(name, results->all.items[at - 1]->name))
        at--;
    if (at)
        return (uint32_t)at - 1;
    CseBenchmark *added =
        cse_add_benchmark(results, arena_copy(&results->arena, name.data, name.len));
    ARRAY_PUSH(results->benchmarks, added);
    return (uint32_t)results->all.count - 1;
}

static bool read_row(Reader *reader)
{
    TableRow row = {.line = reader->table.lines->number, .state = CSE_DONE};
    CseResults *results = reader->results;
    for (TableField field = 0; field < (TableField)NUMBER_COUNT; field++)
        if (!read_number(reader, reader->columns[field], field < SCORE ? NUMBER_WHOLE : NUMBER_ANY,
                         &row.numbers[field]))
            return false;
    if (!read_number(reader, reader->ratio_column, NUMBER_ANY, &row.ratio))
        return false;
    if (!cse_parse_mask(cell_of(reader, MASK), &row.mask))
        return line_error(reader->error, row.line,
                          "the mask '%.*s' is not hexadecimal; a spreadsheet may have taken it "
                          "for a number, so import that column as text",
                          EXCERPT(cell_of(reader, MASK)));
    row.has_performed = cse_parse_mask(cell_of(reader, PERFORMED), &row.performed);
    row.has_parent = cse_parse_mask(cell_of(reader, PARENT), &row.parent);
    row.has_same_as = cse_parse_mask(cell_of(reader, SAME_AS), &row.same_as);
    for (CseState state = 0; cse_state_names[state]; state++)
        if (slice_is(cell_of(reader, STATE), cse_state_names[state]))
            row.state = state == CSE_RUNNING ? CSE_QUEUED : state;
    row.benchmark = benchmark_named(results, cell_of(reader, BENCHMARK));
    Slice method = cell_of(reader, METHOD);
    if (method.len && !results->all.items[row.benchmark]->method)
        results->all.items[row.benchmark]->method =
            arena_copy(&results->arena, method.data, method.len);
    ARRAY_PUSH(reader->rows, row);
    return true;
}

static bool read_rows(Reader *reader)
{
    TextTable *table = &reader->table;
    for (TableField field = 0; field < FIELD_COUNT; field++) {
        reader->columns[field] = text_row_find(&table->header, titles[field]);
        if (!text_table_check_unique(table, reader->columns[field], reader->error))
            return false;
    }
    reader->ratio_column = text_row_find(&table->header, "PerfRatio");
    reader->results->from_reference = reader->columns[STATE] == NO_COLUMN;
    while (text_table_next(table, reader->error) || table->failed) {
        if (table->failed)
            rejoin_decimals(table);
        if (table->failed && table->row.cells.count != table->header.cells.count)
            return false;
        table->failed = false;
        if (!read_row(reader))
            return false;
    }
    return line_reader_check(table->lines, reader->error);
}

/* A spreadsheet may have sorted them. */
static int by_index(const void *context, uint32_t a, uint32_t b)
{
    const TableRow *rows = context;
    if ((rows[a].mask == CSE_REFERENCE_DEFAULT) != (rows[b].mask == CSE_REFERENCE_DEFAULT))
        return rows[a].mask == CSE_REFERENCE_DEFAULT ? -1 : 1;
    return COMPARE(rows[a].numbers[INDEX].by_mark[0], rows[b].numbers[INDEX].by_mark[0]);
}

static uint32_t asked_for(const CseBenchmark *benchmark, uint64_t mask)
{
    for (uint32_t i = 0; i < benchmark->experiments.count; i++)
        if (i == CSE_DEFAULT ? mask == CSE_REFERENCE_DEFAULT
                             : benchmark->experiments.items[i].mask == mask)
            return i;
    return NO_ID;
}

static bool add_row(Reader *reader, const TableRow *row, DecimalMark mark)
{
    CseBenchmark *benchmark = reader->results->all.items[row->benchmark];
    bool is_default = !benchmark->experiments.count;
    if (is_default && row->mask != CSE_REFERENCE_DEFAULT)
        return line_error(reader->error, row->line,
                          "%.200s has no row of mask ffffffff, the default, to compare with",
                          benchmark->name);
    if (benchmark->experiments.count == MOST_ROWS_EACH)
        return line_error(reader->error, row->line, "a benchmark is limited to %d rows",
                          MOST_ROWS_EACH);
    if (asked_for(benchmark, row->mask) != NO_ID)
        return line_error(reader->error, row->line,
                          "%.200s has mask %s twice; keep each search in a file of its own",
                          benchmark->name, cse_mask_text(row->mask).text);
    uint32_t parent = row->has_parent ? asked_for(benchmark, row->parent) : NO_ID;
    uint32_t original = row->has_same_as ? asked_for(benchmark, row->same_as) : NO_ID;
    CseExperiment *added = cse_add_experiment(benchmark, row->mask, parent);
    double score = row->numbers[SCORE].by_mark[mark];
    double time = row->numbers[PERF].by_mark[mark] * NS_PER_US;
    added->state = row->state;
    added->original = original;
    added->compiled = row->state != CSE_QUEUED;
    added->has_mask = !is_default || row->has_performed;
    added->code = (CseCode){.performed = row->has_performed ? row->performed : row->mask,
                            .size = row->numbers[SIZE].by_mark[mark],
                            .score = score > 0 ? score : NAN,
                            .cse_count = row->numbers[CSES].by_mark[mark]};
    added->mask = is_default ? added->code.performed : row->mask;
    added->stated_time = time > 0 ? time : NAN;
    /* Our ratios are to the default on the same host, which the times do not tell. Theirs have
     * fewer digits than their times, unless those are tiny. */
    added->stated_ratio = added->stated_time / benchmark->experiments.items[0].stated_time;
    if (row->ratio.by_mark[mark] > 0 && (!reader->results->from_reference || !(time > 100)))
        added->stated_ratio = row->ratio.by_mark[mark];
    if (added->state == CSE_ERROR || (added->state == CSE_DONE && isnan(added->stated_time))) {
        added->state = CSE_ERROR;
        added->problem = "the table has no time for it";
    }
    cse_widen(benchmark, added->has_mask ? added->mask : 0);
    return true;
}

bool cse_table_read(Source *source, CseResults *results, Error *error)
{
    LineReader lines = line_reader_open(source);
    Reader reader = {.results = results, .error = error};
    DecimalMark mark = DECIMAL_POINT;
    results->from_table = true;
    bool ok = text_table_open(&reader.table, &lines, is_header) ||
              error_set(error, "line 1: expected the header " CSE_REFERENCE_COLUMNS);
    ok = ok && read_rows(&reader) && number_locale_decide(&reader.table.locale, &mark, error);
    uint32_t *order = sort_new_ids(reader.rows.count, by_index, reader.rows.items);
    for (size_t i = 0; ok && i < reader.rows.count; i++)
        ok = add_row(&reader, &reader.rows.items[order[i]], mark);
    free(order);
    ARRAY_FREE(reader.rows);
    text_table_free(&reader.table);
    line_reader_free(&lines);
    return ok;
}

static bool recognise(Slice head)
{
    return text_table_recognise(head, is_header);
}

static bool load(const Loading *loading, Error *error)
{
    CseResults *results = loading->input->cse = cse_results_new();
    loading->input->format_detail = "CSE results table";
    bool ok = cse_table_read(loading->source, results, error);
    for (size_t i = 0; ok && results->from_reference && i < results->all.count; i++)
        cse_replay_reference(results->all.items[i]);
    return ok;
}

const Format cse_table_format = {"cse-csv", recognise, load};
