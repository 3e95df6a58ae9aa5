#include "loaders/etl/descriptions.h"

enum { ANY_VERSION = 256, IN_TYPE_BINARY = 14, IN_TYPE_STRUCT = 24, IN_TYPE_COUNTED_BINARY = 25 };

static uint64_t event_key(const uint8_t *guid, uint32_t id, unsigned version)
{
    return map_hash_bytes(guid, GUID_SIZE, map_pair(id, version));
}

DescribedProvider *descriptions_provider(Descriptions *descriptions, const uint8_t *guid)
{
    uint32_t *index = map_slot(&descriptions->provider_by_guid, map_hash_bytes(guid, GUID_SIZE, 0));
    if (*index == NO_ID) {
        *index = (uint32_t)descriptions->providers.count;
        ARRAY_PUSH(descriptions->providers, (DescribedProvider){0});
        memcpy(ARRAY_LAST(descriptions->providers).guid, guid, GUID_SIZE);
    }
    return &descriptions->providers.items[*index];
}

void descriptions_add(Descriptions *descriptions, const uint8_t *guid, uint32_t id,
                      unsigned version, Description description)
{
    const unsigned versions[] = {version, ANY_VERSION};
    for (size_t i = 0; i < COUNT_OF(versions); i++, description.fields = NULL) {
        map_put(&descriptions->event_by_id, event_key(guid, id, versions[i]),
                (uint32_t)descriptions->events.count);
        ARRAY_PUSH(descriptions->events, description);
    }
}

const Description *descriptions_find(const Descriptions *descriptions, const uint8_t *guid,
                                     uint32_t id, unsigned version)
{
    uint32_t index = map_get(&descriptions->event_by_id, event_key(guid, id, version));
    if (index == NO_ID)
        index = map_get(&descriptions->event_by_id, event_key(guid, id, ANY_VERSION));
    return index == NO_ID ? NULL : &descriptions->events.items[index];
}

void descriptions_free(Descriptions *descriptions)
{
    for (size_t i = 0; i < descriptions->providers.count; i++)
        text_free(&descriptions->providers.items[i].manifest);
    ARRAY_FREE(descriptions->providers);
    ARRAY_FREE(descriptions->events);
    map_free(&descriptions->provider_by_guid);
    map_free(&descriptions->event_by_id);
    arena_free(&descriptions->arena);
}

FieldType descriptions_field_type(unsigned in_type)
{
    static const FieldType types[] = {
        [1] = FIELD_UTF16_STRING,
        FIELD_UTF8_STRING,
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
        FIELD_BOOL32,
        [15] = FIELD_GUID,
        FIELD_POINTER,
        FIELD_FILE_TIME,
        FIELD_SYSTEM_TIME,
        FIELD_SID,
        FIELD_HEX32,
        FIELD_HEX64,
        FIELD_COUNTED_UTF16,
        FIELD_COUNTED_UTF8,
    };
    return in_type < COUNT_OF(types) ? types[in_type] : 0;
}

static Slice string_at(Cursor whole, uint32_t offset, Text *into)
{
    text_clear(into);
    if (offset && cursor_take(&whole, offset))
        cursor_utf16(&whole, into);
    return slice_trim(text_slice(into));
}

/* Up to the first property whose size another one gives. */
static const Field *read_properties(Arena *arena, Cursor whole, Cursor *properties, size_t count)
{
    enum { IS_STRUCT_OR_SIZED_BY_ANOTHER = 0x7 };
    Field *first = NULL;
    Text name = {0};
    for (Field **link = &first; count-- > 0; link = &(*link)->next) {
        uint32_t flags = cursor_u32(properties);
        string_at(whole, cursor_u32(properties), &name);
        FieldType type = descriptions_field_type(cursor_u16(properties));
        cursor_take(properties, 6); /* output type, map */
        unsigned elements = cursor_u16(properties);
        bool is_fixed_text =
            cursor_u16(properties) && (type == FIELD_UTF16_STRING || type == FIELD_UTF8_STRING);
        cursor_u32(properties);
        if (properties->failed || flags & IS_STRUCT_OR_SIZED_BY_ANOTHER || elements > 1 ||
            is_fixed_text)
            break;
        *link = arena_alloc(arena, sizeof **link);
        **link = (Field){.name = arena_strdup(arena, text_str(&name)), .type = type};
    }
    text_free(&name);
    return first;
}

/* The payload is a TRACE_EVENT_INFO, whose strings are given by offsets. */
void descriptions_read_event_info(Descriptions *descriptions, Cursor payload)
{
    enum { FROM_MANIFEST = 0 };
    Cursor info = payload;
    const uint8_t *guid = cursor_take(&info, GUID_SIZE);
    cursor_take(&info, GUID_SIZE);
    uint32_t id = cursor_u16(&info);
    unsigned version = cursor_u8(&info);
    cursor_take(&info, 13);
    uint32_t source = cursor_u32(&info);
    uint32_t provider_at = cursor_u32(&info);
    cursor_take(&info, 12);
    uint32_t task_at = cursor_u32(&info);
    uint32_t opcode_at = cursor_u32(&info);
    cursor_take(&info, 28);
    size_t property_count = cursor_u32(&info);
    cursor_u32(&info);
    if (info.failed || source != FROM_MANIFEST)
        return;
    Text part = {0};
    Text name = {0};
    descriptions_provider(descriptions, guid)->name =
        names_intern(descriptions->names, string_at(payload, provider_at, &part));
    text_add_slice(&name, string_at(payload, task_at, &part));
    Slice opcode = string_at(payload, opcode_at, &part);
    opcode = slice_from(opcode, slice_starts(opcode, "win:") ? strlen("win:") : 0);
    if (opcode.len && !slice_is(opcode, "Info")) {
        text_separate(&name, "/");
        text_add_slice(&name, opcode);
    }
    descriptions_add(
        descriptions, guid, id, version,
        (Description){names_intern(descriptions->names, text_slice(&name)),
                      read_properties(&descriptions->arena, payload, &info, property_count)});
    text_free(&part);
    text_free(&name);
}

Slice descriptions_tracelogging_provider(const EtlRecord *record)
{
    Cursor traits = record_item(record, ITEM_TRAITS);
    cursor_u16(&traits);
    return cursor_utf8(&traits);
}

static void skip_tags(Cursor *schema)
{
    while (cursor_u8(schema) & 0x80)
        continue;
}

static Slice open_schema(const EtlRecord *record, Cursor *schema)
{
    *schema = record_item(record, ITEM_SCHEMA);
    cursor_u16(schema);
    skip_tags(schema);
    return cursor_utf8(schema);
}

Slice descriptions_tracelogging_name(const EtlRecord *record)
{
    Cursor schema;
    return open_schema(record, &schema);
}

static Field *array_of(Field *element, FieldType type, Arena *arena)
{
    Field *array = arena_alloc(arena, sizeof *array);
    *array = (Field){.name = element->name, .type = type, .inner = element};
    return array;
}

static Field *read_fields(Cursor *schema, size_t count, int depth, Arena *arena)
{
    enum { TYPE = 0x1F, FIXED_COUNT = 0x20, COUNTED = 0x40, MORE = 0x80 };
    enum { OUT_STRING = 2, OUT_BOOLEAN = 3 };
    Field *first = NULL;
    for (Field **link = &first; count-- > 0 && cursor_left(schema); link = &(*link)->next) {
        Slice name = cursor_utf8(schema);
        unsigned in_type = cursor_u8(schema);
        unsigned out_type = in_type & MORE ? cursor_u8(schema) : 0;
        if (out_type & MORE)
            skip_tags(schema);
        out_type &= MORE - 1;
        unsigned shape = in_type & (FIXED_COUNT | COUNTED);
        uint16_t elements = shape == FIXED_COUNT ? cursor_u16(schema) : 0;
        if (schema->failed || shape == (FIXED_COUNT | COUNTED) || depth == DEEPEST_FIELD)
            break;
        in_type &= TYPE;
        Field *field = arena_alloc(arena, sizeof *field);
        *field = (Field){arena_copy(arena, name.data, name.len), descriptions_field_type(in_type),
                         .count = 0};
        if (in_type == IN_TYPE_STRUCT) {
            field->type = FIELD_OBJECT;
            field->inner = read_fields(schema, out_type, depth + 1, arena);
        } else if (in_type == IN_TYPE_BINARY || in_type == IN_TYPE_COUNTED_BINARY) {
            field->type = FIELD_U8;
            field = array_of(field, FIELD_ARRAY, arena);
        } else if (field->type == FIELD_U8 && (out_type == OUT_BOOLEAN || out_type == OUT_STRING)) {
            field->type = out_type == OUT_BOOLEAN ? FIELD_BOOL8 : FIELD_UTF8_UNIT;
        } else if (field->type == FIELD_U16 && out_type == OUT_STRING) {
            field->type = FIELD_UTF16_UNIT;
        }
        *link = shape ? array_of(field, shape == COUNTED ? FIELD_ARRAY : FIELD_FIXED_ARRAY, arena)
                      : field;
        (*link)->count = elements;
    }
    return first;
}

const Field *descriptions_tracelogging_fields(const EtlRecord *record, Arena *arena)
{
    Cursor schema;
    open_schema(record, &schema);
    return read_fields(&schema, SIZE_MAX, 0, arena);
}
