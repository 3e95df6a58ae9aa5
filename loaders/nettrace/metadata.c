#include "loaders/nettrace/metadata.h"

#include "loaders/clr/schemas.h"

typedef enum { FIELDS_V4, FIELDS_V5, FIELDS_V6 } Dialect;

static Field *read_fields(Cursor *cursor, Dialect dialect, Arena *arena, int depth);

static const char *read_utf16_name(Cursor *cursor, Arena *arena)
{
    Text text = {0};
    cursor_utf16(cursor, &text);
    const char *name = arena_copy(arena, text.data, text.len);
    text_free(&text);
    return name;
}

static bool has_element(FieldType type, Dialect dialect)
{
    if (dialect == FIELDS_V6 &&
        (type == FIELD_FIXED_ARRAY || type == FIELD_RELATIVE_ARRAY || type == FIELD_LOCATED_ARRAY))
        return true;
    return type == FIELD_ARRAY && dialect != FIELDS_V4;
}

static void read_type(Cursor *cursor, Dialect dialect, Arena *arena, int depth, Field *field)
{
    uint32_t code = dialect == FIELDS_V6 ? cursor_u8(cursor) : cursor_u32(cursor);
    cursor->failed |= depth > DEEPEST_FIELD;
    if (cursor->failed)
        return;
    field->type = (FieldType)code;
    if (code == FIELD_OBJECT) {
        field->inner = read_fields(cursor, dialect, arena, depth + 1);
    } else if (has_element(field->type, dialect)) {
        field->inner = arena_alloc(arena, sizeof *field->inner);
        read_type(cursor, dialect, arena, depth + 1, field->inner);
        if (code == FIELD_FIXED_ARRAY)
            field->count = cursor_u16(cursor);
    } else if (dialect != FIELDS_V6 && code == FIELD_SYSTEM_TIME) {
        field->type = FIELD_FILE_TIME;
    } else if (code > (dialect == FIELDS_V6 ? FIELD_BOOL8 : FIELD_UTF16_STRING)) {
        field->type = 0; /* decoding stops here */
    }
}

static void read_field(Cursor *cursor, Dialect dialect, Arena *arena, int depth, Field *field)
{
    if (dialect == FIELDS_V4) {
        read_type(cursor, dialect, arena, depth, field);
        field->name = read_utf16_name(cursor, arena);
        return;
    }
    /* Version 5 counts the size field in the size, and version 6 does not. */
    Cursor part = cursor_part(cursor, dialect == FIELDS_V6 ? cursor_u16(cursor)
                                                           : (uint64_t)cursor_u32(cursor) - 4);
    if (dialect == FIELDS_V6) {
        Slice name = read_v6_string(&part);
        field->name = arena_copy(arena, name.data, name.len);
    } else {
        field->name = read_utf16_name(&part, arena);
    }
    read_type(&part, dialect, arena, depth, field);
    if (part.failed)
        field->type = 0;
}

static Field *read_fields(Cursor *cursor, Dialect dialect, Arena *arena, int depth)
{
    Field *first = NULL;
    Field **link = &first;
    uint32_t count = dialect == FIELDS_V6 ? cursor_u16(cursor) : cursor_u32(cursor);
    for (uint32_t i = 0; i < count && !cursor->failed; i++, link = &(*link)->next) {
        *link = arena_alloc(arena, sizeof **link);
        read_field(cursor, dialect, arena, depth, *link);
    }
    return cursor->failed ? NULL : first;
}

static void apply_schema(EventLayout *layout, Names *names, Arena *arena)
{
    const EventSchema *schema = schema_find(names_text(names, layout->provider), layout->event_id,
                                            names_text(names, layout->name));
    if (!schema)
        return;
    layout->name = names_intern(names, slice_of(schema->name));
    layout->fields = schema_fields(schema, arena);
}

bool metadata_read_v4(Cursor row, Names *names, Arena *arena, EventLayout *layout)
{
    enum { TAG_OPCODE = 1, TAG_FIELDS = 2 };
    *layout = (EventLayout){.metadata_id = cursor_u32(&row)};
    layout->provider = names_intern(names, slice_of(read_utf16_name(&row, arena)));
    layout->event_id = cursor_u32(&row);
    layout->name = names_intern(names, slice_of(read_utf16_name(&row, arena)));
    if (row.failed)
        return false;
    DeclaredLayout *declared = &layout->declared;
    declared->name = names_text(names, layout->name);
    declared->keywords = cursor_u64(&row);
    layout->version = declared->version = (uint8_t)cursor_u32(&row);
    declared->level = (uint8_t)cursor_u32(&row);
    layout->fields = read_fields(&row, FIELDS_V4, arena, 0);
    while (cursor_left(&row)) {
        uint32_t size = cursor_u32(&row);
        uint8_t kind = cursor_u8(&row);
        Cursor tag = cursor_part(&row, size);
        if (kind == TAG_OPCODE)
            layout->opcode = cursor_u8(&tag);
        else if (kind == TAG_FIELDS)
            layout->fields = read_fields(&tag, FIELDS_V5, arena, 0);
    }
    declared->fields = layout->fields;
    declared->opcode = layout->opcode;
    apply_schema(layout, names, arena);
    return true;
}

static void read_v6_items(Cursor items, EventLayout *layout)
{
    enum {
        OPCODE = 1,
        KEYWORDS = 3,
        MESSAGE,
        DESCRIPTION,
        KEY_VALUE,
        PROVIDER_GUID,
        LEVEL,
        VERSION
    };
    while (cursor_left(&items)) {
        switch (cursor_u8(&items)) {
        case OPCODE:
            layout->opcode = cursor_u8(&items);
            break;
        case KEYWORDS:
            cursor_u64(&items);
            break;
        case KEY_VALUE:
            read_v6_string(&items); /* fall through */
        case MESSAGE:
        case DESCRIPTION:
            read_v6_string(&items);
            break;
        case PROVIDER_GUID:
            cursor_take(&items, 16);
            break;
        case LEVEL:
            cursor_u8(&items);
            break;
        case VERSION:
            layout->version = cursor_u8(&items);
            break;
        default:
            return;
        }
    }
}

bool metadata_read_v6(Cursor row, Names *names, Arena *arena, EventLayout *layout)
{
    *layout = (EventLayout){.metadata_id = (uint32_t)cursor_varint(&row)};
    layout->provider = names_intern(names, read_v6_string(&row));
    layout->event_id = (uint32_t)cursor_varint(&row);
    layout->name = names_intern(names, read_v6_string(&row));
    if (row.failed)
        return false;
    layout->fields = read_fields(&row, FIELDS_V6, arena, 0);
    read_v6_items(cursor_part(&row, cursor_u16(&row)), layout);
    apply_schema(layout, names, arena);
    return true;
}
