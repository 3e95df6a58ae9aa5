#include "loaders/timing/timing.h"

#include <math.h>
#include <string.h>

#include "loaders/bdn/job.h"
#include "loaders/io/text_table.h"
#include "model/core/map.h"
#include "model/core/sort.h"

static const struct {
    const char *name;
    double ns;
} units[] = {{"time_ns", 1}, {"time_us", 1e3}, {"time_ms", 1e6}, {"time_s", 1e9}};

/* Series and launches are numbered in the order of their first rows. */
typedef struct {
    uint32_t series, launch;
    NameId workload, condition;
    LocalNumber time;
} TimedRow;

typedef struct {
    TextTable table;
    size_t workload, condition, launch, time;
    double ns_per_unit;
    Names *names;
    Map series_by_names, launch_by_name;
    ARRAY(TimedRow) rows;
} TimingReader;

static size_t count_time_columns(const TextRow *row)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        count += text_row_find(row, units[i].name) != NO_COLUMN;
    return count;
}

static bool is_header(const TextRow *row)
{
    return text_row_find(row, "workload") != NO_COLUMN &&
           (count_time_columns(row) > 0 || text_row_find(row, "time") != NO_COLUMN);
}

static bool recognise(Slice head)
{
    return text_table_recognise(head, is_header);
}

static bool find_columns(TimingReader *reader, Error *error)
{
    const TextRow *header = &reader->table.header;
    reader->workload = text_row_find(header, "workload");
    reader->condition = text_row_find(header, "condition");
    reader->launch = text_row_find(header, "launch");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text_row_find(header, units[i].name) != NO_COLUMN) {
            reader->time = text_row_find(header, units[i].name);
            reader->ns_per_unit = units[i].ns;
        }
    }
    if (!count_time_columns(header))
        return line_error(
            error, reader->table.lines->number,
            "the times have no unit; name their column time_ns, time_us, time_ms or time_s");
    if (count_time_columns(header) != 1)
        return line_error(error, reader->table.lines->number,
                          "the times are given in several units; keep one column");
    const size_t used[] = {reader->workload, reader->condition, reader->launch, reader->time};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        if (used[i] != NO_COLUMN && !text_table_check_unique(&reader->table, used[i], error))
            return false;
    return true;
}

static uint32_t number_of(Map *map, uint64_t key, size_t next)
{
    uint32_t *number = map_slot(map, key);
    return *number = *number == NO_ID ? (uint32_t)next : *number;
}

static bool read_row(TimingReader *reader, Error *error)
{
    const TextRow *cells = &reader->table.row;
    const size_t named[] = {reader->workload, reader->condition, reader->launch, reader->time};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (named[i] != NO_COLUMN && !text_row_cell(cells, named[i]).len)
            return line_error(error, reader->table.lines->number,
                              "'%.*s' is empty; fill it in, or remove the row",
                              EXCERPT(text_row_cell(&reader->table.header, named[i])));
    TimedRow row = {.workload = names_intern(reader->names, text_row_cell(cells, reader->workload)),
                    .condition =
                        names_intern(reader->names, text_row_cell(cells, reader->condition))};
    NameId launch = names_intern(reader->names, text_row_cell(cells, reader->launch));
    size_t next = reader->rows.count;
    row.series = number_of(&reader->series_by_names, map_pair(row.workload, row.condition), next);
    row.launch = launch ? number_of(&reader->launch_by_name, map_pair(row.series, launch), next)
                        : (uint32_t)next;
    if (!text_table_amount(&reader->table, reader->time, NUMBER_ANY, &row.time, error))
        return false;
    ARRAY_PUSH(reader->rows, row);
    return true;
}

static int by_series_and_launch(const void *context, uint32_t a, uint32_t b)
{
    const TimedRow *rows = context;
    return COMPARE(map_pair(rows[a].series, rows[a].launch),
                   map_pair(rows[b].series, rows[b].launch));
}

static const BenchJob *job_named(BenchReport *report, const char *condition)
{
    const char *id = *condition ? condition : "DefaultJob";
    for (size_t i = 0; i < report->jobs.count; i++)
        if (strcmp(report->jobs.items[i]->text, id) == 0)
            return report->jobs.items[i];
    const BenchJob *job = bdn_job_parse(slice_of(id), &report->arena);
    ARRAY_PUSH(report->jobs, job);
    return job;
}

/* `order` lists the rows of one series, launch by launch. */
static void add_case(const TimingReader *reader, const uint32_t *order, size_t count,
                     DecimalMark mark, BenchReport *report)
{
    const TimedRow *rows = reader->rows.items;
    const char *name =
        arena_strdup(&report->arena, names_text(reader->names, rows[*order].workload));
    double *values = arena_alloc(&report->arena, 2 * count * sizeof *values);
    BenchLaunch *launches = arena_alloc(&report->arena, count * sizeof *launches);
    size_t launch_count = 0;
    for (size_t i = 0, first = 0; i < count; i++) {
        values[i] = values[count + i] = rows[order[i]].time.by_mark[mark] * reader->ns_per_unit;
        if (i + 1 == count || rows[order[i]].launch != rows[order[i + 1]].launch) {
            launches[launch_count++] = bench_launch_of(values + first, i + 1 - first);
            first = i + 1;
        }
    }
    Sorted all = stats_sort(values + count, count);
    const BenchJob *job = job_named(report, names_text(reader->names, rows[*order].condition));
    ARRAY_PUSH(report->cases, (BenchCase){.name = name,
                                          .short_name = name,
                                          .type = "",
                                          .method = name,
                                          .title = name,
                                          .parameters = "",
                                          .job = job,
                                          .launches = launches,
                                          .launch_count = launch_count,
                                          .samples = (double)count,
                                          .mean = stats_mean(all),
                                          .median = stats_quantile(all, 0.5),
                                          .least = all.values[0],
                                          .most = all.values[count - 1],
                                          .allocated = NAN});
}

static BenchReport *report_of(const TimingReader *reader, DecimalMark mark)
{
    BenchReport *report = xcalloc(1, sizeof *report);
    report->title = report->version = report->os = report->processor = "";
    report->architecture = report->runtime = "";
    report->cores = NAN;
    report->is_table = true;
    const TimedRow *rows = reader->rows.items;
    size_t count = reader->rows.count;
    uint32_t *order = sort_new_ids(count, by_series_and_launch, rows);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i + 1 == count || rows[order[i]].series != rows[order[i + 1]].series) {
            add_case(reader, order + first, i + 1 - first, mark, report);
            first = i + 1;
        }
    }
    free(order);
    return report;
}

/* Times often have three decimals. So where no number rules it out, the separator tells: semicolons
 * go with a decimal comma, and the others with a point. */
static bool decide_mark(const TextTable *table, DecimalMark *mark, Error *error)
{
    if (number_locale_decide(&table->locale, mark, error))
        return true;
    *mark = strchr(table->locale.ambiguous_text, '.') ? DECIMAL_POINT : DECIMAL_COMMA;
    return !table->locale.ruled_out_at[*mark] &&
           (*mark == DECIMAL_COMMA) == (table->separator.mark == ';');
}

static bool load(const Loading *loading, Error *error)
{
    LineReader lines = line_reader_open(loading->source);
    TimingReader reader = {.names = names_new()};
    DecimalMark mark = DECIMAL_POINT;
    bool ok = (text_table_open(&reader.table, &lines, is_header) ||
               error_set(error, "the table has no header; see `man 5 clrlens-formats`")) &&
              find_columns(&reader, error);
    while (ok && text_table_next(&reader.table, error))
        ok = read_row(&reader, error);
    ok = ok && !reader.table.failed && line_reader_check(&lines, error) &&
         (reader.rows.count ||
          error_set(error, "the table has no rows; check that the run finished")) &&
         decide_mark(&reader.table, &mark, error);
    if (ok)
        loading->input->bench = report_of(&reader, mark);
    loading->input->format_detail = "table of timings";
    ARRAY_FREE(reader.rows);
    map_free(&reader.series_by_names);
    map_free(&reader.launch_by_name);
    names_free(reader.names);
    text_table_free(&reader.table);
    line_reader_free(&lines);
    return ok;
}

const Format timing_format = {"timing-csv", recognise, load};
