/* The layout of an event's payload, and its values as text. */
#pragma once

#include "loaders/io/cursor.h"
#include "model/trace/events.h"

/* Up to 26, these are NetTrace's own type codes. */
typedef enum {
    FIELD_OBJECT = 1,
    FIELD_BOOL32 = 3,
    FIELD_UTF16_UNIT,
    FIELD_I8,
    FIELD_U8,
    FIELD_I16,
    FIELD_U16,
    FIELD_I32,
    FIELD_U32,
    FIELD_I64,
    FIELD_U64,
    FIELD_F32,
    FIELD_F64,
    FIELD_DECIMAL,
    FIELD_SYSTEM_TIME,
    FIELD_GUID,
    FIELD_UTF16_STRING,
    FIELD_ARRAY,
    FIELD_VARINT,
    FIELD_VARUINT,
    FIELD_FIXED_ARRAY,
    FIELD_UTF8_UNIT,
    FIELD_RELATIVE_ARRAY,
    FIELD_LOCATED_ARRAY,
    FIELD_BOOL8,

    FIELD_FILE_TIME = 256,
    FIELD_HEX32,
    FIELD_HEX64,
    FIELD_HEX_VARUINT,
    FIELD_POINTER,
    FIELD_COUNTED_UTF8,
    FIELD_COUNTED_UTF16, /* the count is of bytes */
    FIELD_UTF8_STRING,
    FIELD_SID,
    FIELD_KERNEL_SID,
} FieldType;

enum { DEEPEST_FIELD = 16 };

typedef struct Field Field;
struct Field {
    const char *name;
    FieldType type;
    uint16_t count; /* of a fixed array */
    Field *inner;   /* an object's first field, or an array's element */
    Field *next;
    const char *choices; /* of an enumerated integer, as in enums.h; or NULL */
};

/* Stops at the first field that the payload does not hold, since events gain fields from version
 * to version. What is left over comes last, as hex. */
void fields_decode(const Field *first, Cursor payload, unsigned pointer_size, Arena *arena,
                   EventFields *out);
/* One of an EventSource's fields by name, in either case. Each is false when the payload does not
 * hold it as such. */
bool fields_find_integer(const Field *first, Cursor payload, const char *name, int64_t *out);
bool fields_find_text(const Field *first, Cursor payload, const char *name, Text *out); /* adds */
/* Reads a SYSTEMTIME as 2026-01-31T12:00:00.000Z. */
void fields_add_system_time(Cursor *cursor, Text *out);
void fields_add_file_time(uint64_t ticks, Text *out); /* the same from 100 ns since 1601 */
void fields_add_guid(Cursor *cursor, Text *out);
/* A security id as the kernel logs it, after a token or as 0 for none. `out` may be NULL. */
void fields_add_kernel_sid(Cursor *cursor, unsigned pointer_size, Text *out);
