/* The rows of a dump, read by the column names that its header declares for each kind of event. */
#pragma once

#include "loaders/io/line_reader.h"
#include "loaders/io/text_row.h"

typedef enum {
    ROW_STACK,
    ROW_SAMPLE,
    ROW_COUNTER_SAMPLE,
    ROW_INTERVAL,
    ROW_COUNTERS,
    ROW_SWITCH,
    ROW_IMAGE,
    ROW_MARK,
    ROW_THREAD_NAME,
    ROW_OTHER,
} DumpRowKind;

typedef enum {
    FIELD_TIME,
    FIELD_PROCESS,
    FIELD_THREAD,
    FIELD_NUMBER,
    FIELD_ADDRESS,
    FIELD_END_ADDRESS,
    FIELD_TEXT, /* the frame, the path, the mark or the name */
    FIELD_SOURCE,
    FIELD_CPU,
    FIELD_NEW_THREAD,
    FIELD_COUNT,
} DumpField;

typedef struct {
    const char *name;
    DumpRowKind kind;
    size_t width, columns[FIELD_COUNT];
} RowLayout;

/* Zero it, then set `lines`. */
typedef struct {
    const LineReader *lines;
    Separator separator;
    ARRAY(RowLayout) layouts;
    const RowLayout *layout; /* of the current row */
    TextRow row;
} DumpRows;

/* The first field of a line. */
Slice dump_line_kind(Slice line);
/* Reads a line of the header. Afterwards `row` holds it, and `layout` is NULL if it is not used. */
bool dump_rows_declare(DumpRows *rows, Slice line, Error *error);
/* Sets `layout` for a line of the body, to NULL if its kind is not used. Fails for a kind that is
 * used but was not declared. */
bool dump_rows_select(DumpRows *rows, Slice kind, Error *error);
/* Splits a line by the selected layout. */
bool dump_rows_split(DumpRows *rows, Slice line, Error *error);
void dump_rows_free(DumpRows *rows);

/* Empty when the layout has no such field. */
Slice dump_rows_text(const DumpRows *rows, DumpField field);
/* Decimal or 0x hex. `value` is left alone for NO_COLUMN. */
bool dump_rows_number(const DumpRows *rows, size_t column, uint64_t *value, Error *error);
