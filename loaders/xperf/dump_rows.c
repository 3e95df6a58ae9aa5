#include "loaders/xperf/dump_rows.h"

#include <math.h>

#include "loaders/io/local_number.h"
#include "loaders/io/scan.h"

#define PROCESS "Process Name ( PID)"
#define FRAME "Image!Function"
#define BIT(field) (1U << (field))

typedef struct {
    const char *name;
    DumpRowKind kind;
    unsigned optional;
    const char *titles[FIELD_COUNT];
} KnownKind;

#define IMAGE_TITLES                                                                               \
    {                                                                                              \
        [FIELD_PROCESS] = PROCESS, [FIELD_ADDRESS] = "BaseAddr", [FIELD_END_ADDRESS] = "EndAddr",  \
        [FIELD_TEXT] = "FileName"                                                                  \
    }

#define INTERVAL_TITLES                                                                            \
    {                                                                                              \
        [FIELD_SOURCE] = "Source", [FIELD_NUMBER] = "New Interval"                                 \
    }

/* Every kind has a TimeStamp too. */
static const KnownKind known_kinds[] = {
    {"Stack",
     ROW_STACK,
     BIT(FIELD_NUMBER) | BIT(FIELD_ADDRESS) | BIT(FIELD_TEXT),
     {[FIELD_THREAD] = "ThreadID",
      [FIELD_NUMBER] = "No.",
      [FIELD_ADDRESS] = "Address",
      [FIELD_TEXT] = FRAME}},
    {"SampledProfile",
     ROW_SAMPLE,
     BIT(FIELD_NUMBER) | BIT(FIELD_ADDRESS),
     {[FIELD_PROCESS] = PROCESS,
      [FIELD_THREAD] = "ThreadID",
      [FIELD_NUMBER] = "Count",
      [FIELD_ADDRESS] = "PrgrmCtr",
      [FIELD_TEXT] = FRAME}},
    {"PmcInterrupt",
     ROW_COUNTER_SAMPLE,
     BIT(FIELD_THREAD) | BIT(FIELD_ADDRESS) | BIT(FIELD_SOURCE),
     {[FIELD_PROCESS] = PROCESS,
      [FIELD_THREAD] = "ThreadID",
      [FIELD_ADDRESS] = "PrgrmCtr",
      [FIELD_TEXT] = FRAME,
      [FIELD_SOURCE] = "ProfileSource"}},
    {"ProfileFreq-DCStart", ROW_INTERVAL, 0, INTERVAL_TITLES},
    {"ProfileFreq-SetInterval", ROW_INTERVAL, 0, INTERVAL_TITLES},
    {"Pmc", ROW_COUNTERS, 0, {[FIELD_THREAD] = "ThreadID"}},
    {"CSwitch",
     ROW_SWITCH,
     0,
     {[FIELD_PROCESS] = "Old Process Name ( PID)",
      [FIELD_THREAD] = "Old TID",
      [FIELD_NEW_THREAD] = "New TID",
      [FIELD_CPU] = "CPU"}},
    {"I-Start", ROW_IMAGE, 0, IMAGE_TITLES},
    {"I-DCStart", ROW_IMAGE, 0, IMAGE_TITLES},
    {"I-DCEnd", ROW_IMAGE, 0, IMAGE_TITLES},
    {"Mark", ROW_MARK, 0, {0}},
    {"MarkEvent", ROW_MARK, 0, {0}},
    {"ThreadName",
     ROW_THREAD_NAME,
     0,
     {[FIELD_PROCESS] = PROCESS, [FIELD_THREAD] = "ThreadID", [FIELD_TEXT] = "ThreadName"}},
};

Slice dump_line_kind(Slice line)
{
    const char *at = line.data;
    const char *end = at + line.len;
    while (at < end && (*at == ' ' || *at == '"'))
        at++;
    const char *start = at;
    while (at < end && *at != ',' && *at != ';' && *at != '\t' && *at != '"')
        at++;
    while (at > start && at[-1] == ' ')
        at--;
    return (Slice){start, (size_t)(at - start)};
}

static bool is_essential(DumpRowKind kind)
{
    return kind == ROW_SAMPLE || kind == ROW_STACK;
}

bool dump_rows_declare(DumpRows *rows, Slice line, Error *error)
{
    rows->layout = NULL;
    const KnownKind *known = NULL;
    for (size_t i = 0; i < COUNT_OF(known_kinds); i++)
        if (slice_is(dump_line_kind(line), known_kinds[i].name))
            known = &known_kinds[i];
    for (size_t i = 0; i < rows->layouts.count; i++)
        known = known && rows->layouts.items[i].name == known->name ? NULL : known;
    if (!known)
        return true;
    const char *mark = slice_has(line, ",") ? "," : slice_has(line, ";") ? ";" : "\t";
    rows->separator = separator_in(line, *mark);
    TextRow *row = &rows->row;
    text_row_split(row, line, (Separator){.mark = rows->separator.mark});
    while (row->cells.count > 1 && !ARRAY_LAST(row->cells).text.len)
        row->cells.count--;
    /* ThreadName is the name of both a kind and its column. */
    row->cells.items[0].text.len = 0;

    RowLayout layout = {.name = known->name, .kind = known->kind, .width = row->cells.count};
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        const char *title = field == FIELD_TIME ? "TimeStamp" : known->titles[field];
        layout.columns[field] = title ? text_row_find(row, title) : NO_COLUMN;
        if (title && layout.columns[field] == NO_COLUMN && !(known->optional & BIT(field)))
            return !is_essential(known->kind) ||
                   line_error(error, rows->lines->number,
                              "%s has no column '%s'; dump the trace again with xperf", known->name,
                              title);
    }
    if (known->kind == ROW_MARK)
        layout.columns[FIELD_TEXT] = layout.width - 1;
    ARRAY_PUSH(rows->layouts, layout);
    rows->layout = &ARRAY_LAST(rows->layouts);
    return true;
}

bool dump_rows_select(DumpRows *rows, Slice kind, Error *error)
{
    if (rows->layout && slice_is(kind, rows->layout->name))
        return true;
    rows->layout = NULL;
    for (size_t i = 0; kind.len && i < rows->layouts.count; i++) {
        const RowLayout *layout = &rows->layouts.items[i];
        if (layout->name[0] == kind.data[0] && slice_is(kind, layout->name)) {
            rows->layout = layout;
            return true;
        }
    }
    if (slice_is(kind, "SampledProfile") || slice_is(kind, "Stack"))
        return line_error(error, rows->lines->number,
                          "the header does not declare %.*s; keep the dump's whole header",
                          EXCERPT(kind));
    return true;
}

bool dump_rows_split(DumpRows *rows, Slice line, Error *error)
{
    const RowLayout *layout = rows->layout;
    TextRow *row = &rows->row;
    if (text_row_split_into(row, line, rows->separator, layout->width))
        return true;
    if (row->cells.count < layout->width)
        return line_error(error, rows->lines->number,
                          "%zu fields where the header gives %s %zu; complete or remove the line",
                          row->cells.count, layout->name, layout->width);
    /* xperf does not quote its commas. A path is quoted, but what follows it is not. */
    if (layout->columns[FIELD_TEXT] != NO_COLUMN && layout->kind != ROW_IMAGE)
        text_row_join(row, layout->columns[FIELD_TEXT], row->cells.count - layout->width);
    return true;
}

void dump_rows_free(DumpRows *rows)
{
    ARRAY_FREE(rows->layouts);
    text_row_free(&rows->row);
}

Slice dump_rows_text(const DumpRows *rows, DumpField field)
{
    return text_row_cell(&rows->row, rows->layout->columns[field]);
}

bool dump_rows_number(const DumpRows *rows, size_t column, uint64_t *value, Error *error)
{
    Slice text = text_row_cell(&rows->row, column);
    bool is_hex = text.len > 2 && text.data[1] == 'x';
    if (column == NO_COLUMN || (is_hex ? scan_hex(text, value) : scan_whole(text, value)))
        return true;
    /* A spreadsheet adds thousands marks. Its 1.2E+11 has lost digits, and is refused. */
    LocalNumber number;
    if (!slice_has(text, "E") && local_number_parse(text, NUMBER_WHOLE, &number)) {
        double whole = fmax(number.by_mark[DECIMAL_POINT], number.by_mark[DECIMAL_COMMA]);
        *value = whole > 0 && whole < 1e19 ? (uint64_t)whole : 0;
        if (whole >= -1 && whole < 1e19)
            return true;
    }
    return line_error(error, rows->lines->number,
                      "field %zu of %s is '%.*s', which is not a whole number; correct or remove "
                      "the line",
                      column + 1, rows->layout->name, EXCERPT(text));
}
