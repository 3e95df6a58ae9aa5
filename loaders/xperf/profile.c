/* xperf -a profile -detail: one row for each process and function. */
#include "loaders/export/export.h"
#include "loaders/io/text_table.h"
#include "loaders/xperf/xperf.h"

static const char *const frame_titles[] = {"Module Name!Function Name", "Module Name", NULL};

typedef struct {
    VersionId frame; /* NO_ID for an idle processor */
    LocalNumber weight;
} ProfileRow;

typedef ARRAY(ProfileRow) ProfileRows;

static bool is_header(const TextRow *row)
{
    return text_row_find(row, "Process Name ( PID)") != NO_COLUMN &&
           text_row_find(row, "Weight") != NO_COLUMN &&
           (text_row_find(row, frame_titles[0]) != NO_COLUMN ||
            text_row_find(row, frame_titles[1]) != NO_COLUMN);
}

static bool recognise(Slice head)
{
    return text_table_recognise(head, is_header);
}

/* Without -symbols a row names only its module. */
static VersionId read_frame(Export *export, uint32_t process, Slice text)
{
    Text frame = {0};
    text_add_slice(&frame, text);
    if (!frame_has_module(text))
        text_add(&frame, text.len ? "!?" : "?");
    VersionId version = frame_of_text(export->trace, process, text_slice(&frame),
                                      (FrameHints){.tier = CODE_UNKNOWN});
    text_free(&frame);
    return version;
}

static bool read_rows(Export *export, TextTable *table, ProfileRows *rows, Error *error)
{
    size_t process_column = text_row_find(&table->header, "Process Name ( PID)");
    size_t weight_column = text_row_find(&table->header, "Weight");
    size_t frame_column = text_table_column(table, frame_titles);
    while (text_table_next(table, error)) {
        ProfileRow row = {.frame = NO_ID};
        if (!text_table_amount(table, weight_column, NUMBER_WHOLE, &row.weight, error))
            return false;
        Slice label = text_row_cell(&table->row, process_column);
        if (!export_label_is_idle(label))
            row.frame = export_frame(export, export_labelled_process(export, label),
                                     text_row_cell(&table->row, frame_column));
        ARRAY_PUSH(*rows, row);
    }
    return !table->failed;
}

static bool load(const Loading *loading, Error *error)
{
    Export export = export_begin(loading, "xperf profile detail");
    export.read_frame = read_frame;
    export.trace->ranked->aggregated = true;
    export.trace->ranked->kind = MEASURE_CPU;
    export.trace->ranked->unit = UNIT_UNKNOWN;
    TextTable table;
    ProfileRows rows = {0};
    DecimalMark mark = DECIMAL_POINT;
    bool ok = text_table_open(&table, &export.lines, is_header)
                  ? text_table_check_unique(&table, text_row_find(&table.header, "Weight"), error)
                  : error_set(error, "the file ends inside its header; copy or save it again");
    ok = ok && export_end_of_lines(&export, read_rows(&export, &table, &rows, error), error) &&
         number_locale_decide(&table.locale, &mark, error);
    for (size_t i = 0; ok && i < rows.count; i++) {
        if (rows.items[i].frame == NO_ID)
            export.idle += rows.items[i].weight.by_mark[mark];
        else
            export_add_flat(&export, rows.items[i].frame, rows.items[i].weight.by_mark[mark]);
    }
    export_doubt_last_line(&export);
    ARRAY_FREE(rows);
    text_table_free(&table);
    return export_finish(&export, ok);
}

const Format xperf_profile_format = {"xperf-profile", recognise, load};
