/* A column that names a member of its row's record, and so needs no getter. */
#pragma once

#include <stddef.h>

#include "views/page/cell.h"

typedef struct Page Page;
/* Unique within a page, and meaningful only to its view. */
typedef uint64_t RowId;

typedef enum {
    STORED_DOUBLE,
    STORED_BOOL,
    STORED_INT32,
    STORED_UINT32,
    STORED_UINT64,
    STORED_TIME,
    STORED_NAME,
    STORED_TEXT,
} Storage;

typedef struct {
    const void *(*record)(const Page *page, RowId row);
    size_t offset;
    Storage storage;
    CellType type;
    Cell (*as)(const Page *page, RowId row, double number, Text *scratch); /* in place of a type */
} ColumnField;

/* Lets fields name the records of `const T *find(const Page *, RowId)`. A row for which that gives
 * NULL has blank cells. */
#define FIELDS_OF(find)                                                                            \
    static const void *find##_record(const Page *page, RowId row)                                  \
    {                                                                                              \
        return find(page, row);                                                                    \
    }

/* Each stands in a Column, in place of `get`. A member of another C type does not compile. */
#define FIELD(cell_type, find, member)                                                             \
    FIELD_AT(find, member, STORED_NUMBERS), .field.type = cell_type
#define FIELD_AS(function, find, member)                                                           \
    FIELD_AT(find, member, STORED_NUMBERS), .field.as = function
#define TIME_FIELD(find, member) FIELD_AT(find, member, const int64_t * : STORED_TIME)
#define NAME_FIELD(find, member)                                                                   \
    FIELD_AT(find, member, const uint32_t * : STORED_NAME), .left = true
#define TEXT_FIELD(find, member) FIELD_AT(find, member, STORED_TEXTS), .left = true

// clang-format off
#define STORED_NUMBERS const double *: STORED_DOUBLE, const bool *: STORED_BOOL, \
    const int32_t *: STORED_INT32, const uint32_t *: STORED_UINT32, const uint64_t *: STORED_UINT64
#define STORED_TEXTS const char *const *: STORED_TEXT, char *const *: STORED_TEXT
// clang-format on
#define FIELD_AT(find, member, ...)                                                                \
    .field.record = find##_record, .field.offset = offsetof(__typeof__(*find(NULL, 0)), member),   \
    .field.storage = _Generic(&find(NULL, 0)->member, __VA_ARGS__)
