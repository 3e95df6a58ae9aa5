/* Totals by name, from SaveCPUStacksAsCsv or from the By Name tab. */
#include <math.h>

#include "loaders/export/stack_walk.h"
#include "loaders/io/text_table.h"
#include "loaders/perfview/perfview.h"

typedef enum { SELF, SELF_PERCENT, TOTAL, TOTAL_PERCENT, FIGURE_COUNT } ByNameFigure;

typedef struct {
    NameId name; /* in the export's texts */
    LocalNumber figures[FIGURE_COUNT];
} NameRow;

typedef struct {
    Export export;
    TextTable table;
    size_t name_column, columns[FIGURE_COUNT];
    size_t metric_column; /* what the percentages are of, when SELF is a count beside it */
    ARRAY(NameRow) rows;
    DecimalMark mark;
} ByName;

static bool is_header(const TextRow *row)
{
    return text_row_find(row, "Name") != NO_COLUMN &&
           (text_row_find(row, "Exc") != NO_COLUMN || text_row_find(row, "Exc Ct") != NO_COLUMN);
}

static bool recognise(Slice head)
{
    return text_table_recognise(head, is_header);
}

static bool find_columns(ByName *by_name, Error *error)
{
    static const char *const names[FIGURE_COUNT][3] = {[SELF] = {"Exc Ct", "Exc"},
                                                       [SELF_PERCENT] = {"Exc %"},
                                                       [TOTAL] = {"Inc Ct", "Inc"},
                                                       [TOTAL_PERCENT] = {"Inc %"}};
    const TextTable *table = &by_name->table;
    by_name->name_column = text_row_find(&table->header, "Name");
    bool ok = text_table_check_unique(table, by_name->name_column, error);
    for (size_t i = 0; ok && i < FIGURE_COUNT; i++) {
        by_name->columns[i] = text_table_column(table, names[i]);
        ok = text_table_check_unique(table, by_name->columns[i], error);
    }
    bool counted = text_row_find(&table->header, "Exc Ct") != NO_COLUMN;
    by_name->metric_column = counted ? text_row_find(&table->header, "Exc") : NO_COLUMN;
    return ok;
}

static bool read_row(ByName *by_name, Text *name, Error *error)
{
    TextTable *table = &by_name->table;
    NameRow row;
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        bool whole = i == SELF && by_name->metric_column != NO_COLUMN;
        if (!text_table_amount(table, by_name->columns[i], whole ? NUMBER_WHOLE : NUMBER_ANY,
                               &row.figures[i], error))
            return false;
    }
    for (size_t i = 0; i < table->row.cells.count; i++)
        number_locale_observe(&table->locale, table->lines->number, text_row_cell(&table->row, i));
    /* SaveCPUStacksAsCsv writes the commas of a name as semicolons. */
    text_clear(name);
    text_add_slice(name, text_row_cell(&table->row, by_name->name_column));
    text_replace(name, 0, ';', ',');
    if (!name->len)
        return line_error(error, table->lines->number,
                          "the row has no name; correct or remove the line");
    row.name = names_intern(by_name->export.texts, text_slice(name));
    ARRAY_PUSH(by_name->rows, row);
    return true;
}

static double figure(const ByName *by_name, size_t row, ByNameFigure which)
{
    return by_name->rows.items[row].figures[which].by_mark[by_name->mark];
}

static bool is_nearly_whole(double value)
{
    return fabs(value - round(value)) < 1e-3 + 1e-6 * value;
}

/* Half of the last digit that the percentages were printed with. */
static double percent_rounding(const ByName *by_name, ByNameFigure percent)
{
    double step = 1;
    for (size_t i = 0; i < by_name->rows.count; i++)
        while (step > 2e-4 && !is_nearly_whole(figure(by_name, i, percent) / step))
            step /= 10;
    return step / 2;
}

typedef struct {
    double least, likely, most;
} Whole;

/* What 100% is, by the row with the largest percentage. All 0 when no row says. */
static Whole implied_whole(const ByName *by_name, ByNameFigure amount, ByNameFigure percent)
{
    double largest = 0;
    double hundredfold = 0;
    for (size_t i = 0; i < by_name->rows.count; i++) {
        bool is_root =
            amount == TOTAL &&
            slice_is(names_slice(by_name->export.texts, by_name->rows.items[i].name), "ROOT");
        double its_percent = is_root ? 100 : figure(by_name, i, percent);
        if (its_percent > largest || is_root) {
            largest = its_percent;
            hundredfold = 100 * figure(by_name, i, amount);
        }
    }
    double rounding = 1.01 * percent_rounding(by_name, percent);
    if (largest <= rounding)
        return (Whole){0, 0, 0};
    return (Whole){hundredfold / (largest + rounding), hundredfold / largest,
                   hundredfold / (largest - rounding)};
}

/* The sum of the self column, with the rows that a filter or a cut took away. */
static double whole_self(const ByName *by_name, double whole_total)
{
    double listed = 0;
    bool all_whole = true;
    for (size_t i = 0; i < by_name->rows.count; i++) {
        listed += figure(by_name, i, SELF);
        all_whole &= is_nearly_whole(figure(by_name, i, SELF));
    }
    Whole implied = implied_whole(by_name, SELF, SELF_PERCENT);
    if (whole_total > listed && whole_total >= implied.least && whole_total <= implied.most)
        return whole_total;
    /* Percentages are of the metric, which counts follow only roughly. */
    double percent_sum = 0;
    for (size_t i = 0; i < by_name->rows.count; i++)
        percent_sum += figure(by_name, i, SELF_PERCENT);
    if (listed >= implied.least || (by_name->metric_column != NO_COLUMN && percent_sum > 99.5))
        return listed;
    return all_whole ? round(implied.likely) : implied.likely;
}

/* SaveCPUStacksAsCsv gives Exc in milliseconds but Inc in samples. 0 if Exc is no multiple. */
static double samples_per_unit(const ByName *by_name, double whole, double whole_total)
{
    if (text_row_find(&by_name->table.header, "Exc Ct") != NO_COLUMN)
        return 1;
    double scale = whole > 0 ? whole_total / whole : 0;
    for (size_t i = 0; i < by_name->rows.count; i++)
        if (!is_nearly_whole(figure(by_name, i, SELF) * scale))
            return 0;
    return scale;
}

/* The rows add up all processes, so they have a process only when there is just one. */
static uint32_t find_process(ByName *by_name)
{
    Export *export = &by_name->export;
    size_t processes = 0;
    Slice label = {"", 0};
    for (size_t i = 0; i < by_name->rows.count; i++) {
        Slice name = names_slice(export->texts, by_name->rows.items[i].name);
        if (stack_entry_kind(name) == ENTRY_PROCESS && processes++ == 0)
            label = name;
    }
    StackWalk walk = NEW_STACK_WALK;
    if (processes == 1)
        stack_walk_step(export, &walk, label, CODE_UNKNOWN);
    if (processes > 1)
        EXPORT_NOTE(
            export, "export.pooled",
            "the rows add up %zu processes; to see one, choose it in PerfView and save again",
            processes);
    return walk.process == NO_ID ? export_process(export, 0, slice_of("")) : walk.process;
}

static void add_samples(ByName *by_name)
{
    Export *export = &by_name->export;
    Trace *trace = export->trace;
    uint32_t process = find_process(by_name);
    double whole_total = implied_whole(by_name, TOTAL, TOTAL_PERCENT).likely;
    whole_total = is_nearly_whole(whole_total) ? round(whole_total) : whole_total;
    double whole = whole_self(by_name, whole_total);
    double scale = samples_per_unit(by_name, whole, whole_total);
    trace->ranked->unit = scale > 0 ? UNIT_SAMPLE : UNIT_UNKNOWN;
    whole = scale > 0 ? round(whole * scale) : whole;

    double listed = 0;
    for (size_t i = 0; i < by_name->rows.count; i++) {
        NameId name = by_name->rows.items[i].name;
        EntryKind kind = stack_entry_kind(names_slice(export->texts, name));
        double self = figure(by_name, i, SELF);
        self = scale > 0 ? round(self * scale) : self;
        listed += self;
        if (kind != ENTRY_CODE && kind != ENTRY_CUT) {
            if (self > 0)
                export_add_flat(export, trace_marker_frame(trace, process, MARKER_NO_STACK), self);
            continue;
        }
        VersionId frame = kind == ENTRY_CUT ? trace_marker_frame(trace, process, MARKER_CUT_STACK)
                                            : export_frame_by_id(export, process, name);
        export_add_flat(export, frame, self);
        if (whole_total > 0)
            ARRAY_PUSH(trace->stated_totals,
                       (StatedTotal){trace->versions.items[frame].method,
                                     figure(by_name, i, TOTAL) * (whole / whole_total)});
    }
    if (whole > listed * (1 + 1e-9)) {
        export->left_out = whole - listed;
        export_add_flat(export, export_left_out_frame(export, process, 0), export->left_out);
    }
}

static bool load(const Loading *loading, Error *error)
{
    ByName by_name = {.export = export_begin(loading, "PerfView totals by name")};
    Export *export = &by_name.export;
    TextTable *table = &by_name.table;
    export->trace->ranked->aggregated = true;
    Text name = {0};
    bool ok = text_table_open(table, &export->lines, is_header)
                  ? find_columns(&by_name, error)
                  : error_set(error, "the file ends inside its header; copy or save it again");
    bool has_header = ok;
    while (ok && text_table_next(table, error))
        ok = read_row(&by_name, &name, error);
    ok = has_header && export_end_of_lines(export, ok && !table->failed, error) &&
         number_locale_decide(&table->locale, &by_name.mark, error);
    if (ok)
        add_samples(&by_name);
    /* Only SaveCPUStacksAsCsv has this column and no Exc Ct. */
    if (text_row_find(&table->header, "Fold") != NO_COLUMN && by_name.metric_column == NO_COLUMN)
        export->trace->ranked->kind = MEASURE_CPU;
    export_doubt_last_line(export);
    text_free(&name);
    text_table_free(table);
    ARRAY_FREE(by_name.rows);
    return export_finish(export, ok);
}

const Format perfview_csv_format = {"perfview-csv", recognise, load};
