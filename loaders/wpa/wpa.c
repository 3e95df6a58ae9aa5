#include "loaders/wpa/wpa.h"

#include <math.h>
#include <string.h>

#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/wpa/rows.h"

typedef enum {
    COLUMN_LINE,
    COLUMN_PROCESS,
    COLUMN_THREAD,
    COLUMN_MODULE,
    COLUMN_FUNCTION,
    COLUMN_STACK,
    COLUMN_SAMPLES,
    COLUMN_MS,
    COLUMN_PERCENT,
    COLUMN_TIME,
    COLUMN_COUNT
} WpaColumn;

static const char *const titles[COLUMN_COUNT][6] = {
    [COLUMN_LINE] = {"Line #"},
    [COLUMN_PROCESS] = {"Process", "Process Name"},
    [COLUMN_THREAD] = {"Thread ID"},
    [COLUMN_MODULE] = {"Module"},
    [COLUMN_FUNCTION] = {"Function"},
    [COLUMN_STACK] = {"Stack", "Stack (Frame Tags)"},
    [COLUMN_SAMPLES] = {"Count", "Count Sum"},
    [COLUMN_MS] = {"Weight (in view) (ms)", "Weight (in view)", "Weight (ms)", "Weight"},
    [COLUMN_PERCENT] = {"% Weight"},
    [COLUMN_TIME] = {"TimeStamp (s)"},
};

typedef struct {
    Export export;
    TextTable table;
    size_t columns[COLUMN_COUNT];
    WpaColumn weight_column; /* COLUMN_COUNT when each row is one sample */
    WpaRows rows;
    WpaRow group; /* the keys in force, since a copied table does not repeat them */
    bool has_group, saw_path, saw_bars;
    uint64_t root_line;
    Text module, frame;
} Wpa;

static bool has_title(const TextRow *row, WpaColumn column)
{
    for (const char *const *title = titles[column]; *title; title++)
        if (text_row_find(row, *title) != NO_COLUMN)
            return true;
    return false;
}

static bool is_header(const TextRow *row)
{
    bool has_weight = has_title(row, COLUMN_SAMPLES) || has_title(row, COLUMN_MS) ||
                      has_title(row, COLUMN_PERCENT);
    bool only_wpa_says = has_title(row, COLUMN_LINE) || has_title(row, COLUMN_PERCENT) ||
                         text_row_find(row, titles[COLUMN_MS][0]) != NO_COLUMN;
    if (has_title(row, COLUMN_STACK))
        return only_wpa_says || has_title(row, COLUMN_PROCESS) ||
               (has_weight && has_title(row, COLUMN_THREAD));
    bool has_module = has_title(row, COLUMN_MODULE);
    bool has_function = has_title(row, COLUMN_FUNCTION);
    return has_weight &&
           (only_wpa_says ? has_module || has_function
                          : has_module && has_function && has_title(row, COLUMN_PROCESS));
}

static bool recognise(Slice head)
{
    return text_table_recognise(head, is_header);
}

static bool has(const Wpa *wpa, WpaColumn column)
{
    return wpa->columns[column] != NO_COLUMN;
}

static Slice cell(const Wpa *wpa, WpaColumn column)
{
    return text_row_cell(&wpa->table.row, wpa->columns[column]);
}

static bool find_columns(Wpa *wpa, Error *error)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        wpa->columns[i] = text_table_column(&wpa->table, titles[i]);
        if (!text_table_check_unique(&wpa->table, wpa->columns[i], error))
            return false;
    }
    Trace *trace = wpa->export.trace;
    trace->has_stacks = wpa->rows.has_stacks = has(wpa, COLUMN_STACK);
    if (trace->has_stacks)
        wpa->columns[COLUMN_MODULE] = wpa->columns[COLUMN_FUNCTION] = NO_COLUMN;
    wpa->rows.has_times = has(wpa, COLUMN_TIME);
    /* Only the CPU tables have a weight; a count alone could be of any event. */
    if (has(wpa, COLUMN_MS) || has(wpa, COLUMN_PERCENT))
        trace->ranked->kind = MEASURE_CPU;
    wpa->weight_column = COLUMN_COUNT;
    for (WpaColumn column = COLUMN_PERCENT; column >= COLUMN_SAMPLES; column--)
        wpa->weight_column = has(wpa, column) ? column : wpa->weight_column;
    if (wpa->weight_column == COLUMN_MS)
        trace->ranked->unit = UNIT_MS;
    if (wpa->weight_column == COLUMN_PERCENT)
        trace->ranked->unit = UNIT_PERCENT;
    return true;
}

static VersionId frame_in(Wpa *wpa, const WpaRow *row, Slice text)
{
    return row->process == NO_ID ? NO_ID : export_frame(&wpa->export, row->process, text);
}

static void push_frame(Wpa *wpa, WpaRow *row, Slice text)
{
    if (row->process != NO_ID)
        row->stack = stacks_push(&wpa->export.trace->stacks, row->stack, frame_in(wpa, row, text));
}

/* A "/" can be part of a name, so it ends a frame only where "module!" follows. */
static size_t frame_end(Slice path)
{
    for (size_t at = 0; at < path.len; at++) {
        const char *slash = memchr(path.data + at, '/', path.len - at);
        if (!slash)
            break;
        at = (size_t)(slash - path.data);
        size_t end = at + 1;
        while (end < path.len && !strchr("/!:<[,", path.data[end]))
            end++;
        if (end > at + 1 && end < path.len && path.data[end] == '!' && path.data[end - 1] != '(')
            return at;
    }
    return path.len;
}

static bool take_itself(Slice *frame)
{
    bool itself = slice_ends(*frame, "<itself>");
    frame->len -= itself ? strlen("<itself>") : 0;
    return itself;
}

static void read_stack(Wpa *wpa, WpaRow *row, Slice text)
{
    for (; slice_starts(text, "|"); text = slice_trim(text)) {
        row->bars++;
        row->branches = slice_take_prefix(&text, "|-");
        text = slice_from(text, !row->branches);
    }
    wpa->saw_bars |= row->bars > 0;
    if (slice_is(text, "n/a") && !row->bars)
        return;
    if (slice_is(text, "[Root]")) {
        row->cell = CELL_ROOT;
        wpa->root_line = row->line;
    } else if (!row->bars && (slice_take_prefix(&text, "[Root]/") || frame_end(text) < text.len)) {
        wpa->saw_path = true;
        while (text.len) {
            Slice frame = slice_until(text, frame_end(text));
            text = slice_from(text, frame.len + 1);
            if (!take_itself(&frame) || row->stack == EMPTY_STACK)
                push_frame(wpa, row, frame);
        }
    } else {
        row->cell = take_itself(&text) ? CELL_ITSELF : CELL_FRAME;
        row->frame = slice_is(text, "[Root]") ? NO_ID : frame_in(wpa, row, text);
        row->cell = slice_is(text, "[Root]") ? CELL_PATH : row->cell;
    }
}

static void read_function(Wpa *wpa, WpaRow *row, Slice function)
{
    text_clear(&wpa->frame);
    if (wpa->module.len && !frame_has_module(function))
        text_printf(&wpa->frame, "%s!", text_str(&wpa->module));
    text_add_slice(&wpa->frame, function);
    push_frame(wpa, row, text_slice(&wpa->frame));
}

/* A filled key starts a new group, and empties the keys under it. */
static bool read_keys(Wpa *wpa, WpaRow *row, Error *error)
{
    Export *export = &wpa->export;
    Slice process = cell(wpa, COLUMN_PROCESS);
    Slice thread = cell(wpa, COLUMN_THREAD);
    Slice module = cell(wpa, COLUMN_MODULE);
    Slice code = cell(wpa, has(wpa, COLUMN_STACK) ? COLUMN_STACK : COLUMN_FUNCTION);
    wpa->rows.is_grouped |= has(wpa, COLUMN_PROCESS) && !process.len && wpa->has_group &&
                            (thread.len || module.len || code.len);
    wpa->rows.is_grouped |= wpa->module.len && !process.len && !module.len && code.len;
    if (process.len || !wpa->has_group) {
        wpa->group = (WpaRow){.process = export_label_is_idle(process)
                                             ? NO_ID
                                             : export_labelled_process(export, process)};
        wpa->has_group = true;
    }
    if (thread.len) {
        LocalNumber tid;
        if (!local_number_parse(thread, NUMBER_WHOLE, &tid))
            return text_table_amount(&wpa->table, wpa->columns[COLUMN_THREAD], NUMBER_WHOLE, &tid,
                                     error);
        wpa->group.tid = (uint64_t)fmin(fmax(fmax(tid.by_mark[0], tid.by_mark[1]), 0), UINT32_MAX);
    }
    if (process.len || thread.len || module.len) {
        text_clear(&wpa->module);
        text_add_slice(&wpa->module, module);
        wpa->group.module = names_intern(export->trace->names, frame_module_of_path(module));
    }
    row->process = wpa->group.process;
    row->tid = wpa->group.tid;
    row->module = wpa->group.module;
    bool module_is_code = module.len && !has(wpa, COLUMN_FUNCTION);
    row->level = code.len || module_is_code ? LEVEL_CODE
                 : module.len               ? LEVEL_MODULE
                 : thread.len               ? LEVEL_THREAD
                 : process.len              ? LEVEL_PROCESS
                                            : LEVEL_NONE;
    if (row->level == LEVEL_CODE && has(wpa, COLUMN_STACK))
        read_stack(wpa, row, code);
    else if (row->level == LEVEL_CODE)
        read_function(wpa, row, code);
    return true;
}

static bool read_row(Wpa *wpa, Error *error)
{
    TextTable *table = &wpa->table;
    WpaRow row = {.line = table->lines->number, .weight = {{1, 1}}};
    if (wpa->weight_column != COLUMN_COUNT &&
        !text_table_amount(table, wpa->columns[wpa->weight_column],
                           wpa->weight_column == COLUMN_SAMPLES ? NUMBER_WHOLE : NUMBER_ANY,
                           &row.weight, error))
        return false;
    /* A group has no time. */
    wpa->rows.has_times &= cell(wpa, COLUMN_TIME).len > 0;
    if (wpa->rows.has_times &&
        !text_table_amount(table, wpa->columns[COLUMN_TIME], NUMBER_ANY, &row.seconds, error))
        return false;
    number_locale_observe(&table->locale, row.line, cell(wpa, COLUMN_MS));
    number_locale_observe(&table->locale, row.line, cell(wpa, COLUMN_PERCENT));
    if (!read_keys(wpa, &row, error))
        return false;
    ARRAY_PUSH(wpa->rows.rows, row);
    return true;
}

/* Half of the last decimal that any weight has. Counts are exact. */
static double weight_rounding(const Wpa *wpa)
{
    if (wpa->weight_column != COLUMN_MS && wpa->weight_column != COLUMN_PERCENT)
        return 0;
    double step = 1;
    for (size_t i = 0; i < wpa->rows.rows.count; i++) {
        double weight = wpa->rows.rows.items[i].weight.by_mark[wpa->rows.mark];
        while (step > 2e-6 && fabs(remainder(weight, step)) > 1e-7)
            step /= 10;
    }
    return step < 1 ? step / 2 : 0;
}

static bool settle_shape(Wpa *wpa, Error *error)
{
    WpaRows *rows = &wpa->rows;
    if (!number_locale_decide(&wpa->table.locale, &rows->mark, error))
        return false;
    rows->is_tree = wpa->saw_bars || wpa->root_line ||
                    (rows->has_stacks && has(wpa, COLUMN_LINE) && !wpa->saw_path);
    rows->is_grouped |= rows->is_tree;
    rows->rounding = weight_rounding(wpa);
    if (wpa->saw_path && wpa->root_line)
        return line_error(error, wpa->root_line,
                          "a [Root] row among whole stacks makes it ambiguous which rows are "
                          "totals; move Stack to the right of the gold bar and export again");
    if (rows->is_tree && wpa->weight_column == COLUMN_COUNT)
        return line_error(error, rows->rows.count ? rows->rows.items[0].line : 1,
                          "the tree has no Count or Weight column; show one in WPA and copy the "
                          "table again");
    wpa->export.input->format_detail = rows->is_tree ? "WPA stack tree" : "WPA table";
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    Wpa wpa = {.export = export_begin(loading, "WPA table")};
    Export *export = &wpa.export;
    bool has_header =
        text_table_open(&wpa.table, &export->lines, is_header)
            ? find_columns(&wpa, error)
            : error_set(error, "the file ends inside its header; copy or save it again");
    bool ok = has_header;
    while (ok && text_table_next(&wpa.table, error))
        ok = read_row(&wpa, error);
    ok = has_header && export_end_of_lines(export, ok && !wpa.table.failed, error) &&
         settle_shape(&wpa, error) && wpa_rows_add_samples(&wpa.rows, export, error);
    export_doubt_last_line(export);
    text_table_free(&wpa.table);
    ARRAY_FREE(wpa.rows.rows);
    text_free(&wpa.module);
    text_free(&wpa.frame);
    return export_finish(export, ok);
}

const Format wpa_format = {"wpa", recognise, load};
