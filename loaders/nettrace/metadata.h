/* Metadata rows: what each event of a NetTrace file is called, and what its payload holds. */
#pragma once

#include "loaders/clr/fields.h"

/* What a row of version 4 or 5 says, before our own schemas fill it in. */
typedef struct {
    const char *name;
    const Field *fields;
    uint64_t keywords;
    uint8_t version, level, opcode;
} DeclaredLayout;

typedef struct {
    uint32_t metadata_id, event_id;
    NameId provider, name;
    uint8_t opcode, version;
    const Field *fields; /* NULL when unknown, or when the declaration cannot be followed */
    DeclaredLayout declared;
} EventLayout;

/* Each is false when the row is too short to identify an event. Fields go into the arena. */
bool metadata_read_v4(Cursor row, Names *names, Arena *arena, EventLayout *layout);
bool metadata_read_v6(Cursor row, Names *names, Arena *arena, EventLayout *layout);

/* A varint length, then UTF-8. */
static inline Slice read_v6_string(Cursor *cursor)
{
    return cursor_slice(cursor, cursor_varint(cursor));
}
