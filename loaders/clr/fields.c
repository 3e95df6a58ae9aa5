#include "loaders/clr/fields.h"

#include <inttypes.h>
#include <strings.h>
#include <time.h>

#include "loaders/clr/enums.h"
#include "loaders/io/encoding.h"
#include "model/core/number.h"

/* Elements of no size would let a short payload ask for endless work. */
enum { MOST_VALUES = 200000 };
enum { USUAL_LENGTH = 250 };

/* A value within the decoder's text. Its parts follow it. */
typedef struct {
    const Field *field;
    size_t start, end;
    size_t after; /* the index past its parts */
} ValueSpan;

typedef struct {
    Cursor whole;
    unsigned pointer_size;
    size_t values;
    Text text;
    ARRAY(ValueSpan) spans;
    bool keeps_spans;
} Decoder;

static void add_value(Decoder *decoder, const Field *field, Cursor *cursor);

static void add_hex_bytes(Text *out, Slice bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        const char pair[] = {' ', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        text_append(out, pair + (i == 0), sizeof pair - (i == 0));
    }
}

/* Through printf, numbers are most of the work of filtering events. */
static inline void add_number(Text *out, const char *prefix, uint64_t value, unsigned base)
{
    char digits[24];
    char *first = digits + sizeof digits;
    do
        *--first = "0123456789abcdef"[value % base];
    while (value /= base);
    for (size_t i = strlen(prefix); i > 0; i--)
        *--first = prefix[i - 1];
    text_append(out, first, (size_t)(digits + sizeof digits - first));
}

static void add_hex(Text *out, uint64_t value)
{
    add_number(out, "0x", value, 16);
}

static void add_integer(Text *out, int64_t value, bool is_signed)
{
    if (is_signed && value < 0)
        add_number(out, "-", -(uint64_t)value, 10);
    else
        add_number(out, "", (uint64_t)value, 10);
}

void fields_add_system_time(Cursor *cursor, Text *out)
{
    unsigned part[8];
    for (size_t i = 0; i < COUNT_OF(part); i++)
        part[i] = cursor_u16(cursor);
    text_printf(out, "%04u-%02u-%02uT%02u:%02u:%02u.%03uZ", part[0], part[1], part[3], part[4],
                part[5], part[6], part[7]);
}

void fields_add_file_time(uint64_t ticks, Text *out)
{
    const int64_t seconds_from_1601_to_1970 = 11644473600;
    time_t seconds = (time_t)((int64_t)(ticks / 10000000) - seconds_from_1601_to_1970);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    text_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%03uZ", parts.tm_year + 1900, parts.tm_mon + 1,
                parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                (unsigned)(ticks / 10000 % 1000));
}

void fields_add_guid(Cursor *cursor, Text *out)
{
    uint32_t first = cursor_u32(cursor);
    unsigned second = cursor_u16(cursor);
    unsigned third = cursor_u16(cursor);
    text_printf(out, "%08" PRIx32 "-%04x-%04x-", first, second, third);
    for (int i = 0; i < 8; i++)
        text_printf(out, "%02x%s", cursor_u8(cursor), i == 1 ? "-" : "");
}

static void add_sid(Cursor *cursor, Text *out)
{
    unsigned revision = cursor_u8(cursor);
    size_t parts = cursor_u8(cursor);
    cursor_take(cursor, 5); /* the authority is big-endian, and always small */
    unsigned authority = cursor_u8(cursor);
    Cursor rest = cursor_part(cursor, 4 * parts);
    if (out)
        text_printf(out, "S-%u-%u", revision, authority);
    while (out && cursor_left(&rest))
        text_printf(out, "-%" PRIu32, cursor_u32(&rest));
}

void fields_add_kernel_sid(Cursor *cursor, unsigned pointer_size, Text *out)
{
    if (cursor_u32(cursor) && cursor_take(cursor, 2 * pointer_size - 4))
        add_sid(cursor, out);
}

static bool is_integer(FieldType type)
{
    return type >= FIELD_I8 && type <= FIELD_U64;
}

static int64_t read_integer(FieldType type, Cursor *cursor)
{
    size_t bytes = (size_t)1 << (type - FIELD_I8) / 2;
    uint64_t sign = (type - FIELD_I8) % 2 ? 0 : (uint64_t)1 << (8 * bytes - 1);
    return (int64_t)((cursor_uint(cursor, bytes) ^ sign) - sign);
}

static void add_real(Text *out, FieldType type, Cursor *cursor)
{
    union {
        uint64_t bits64;
        uint32_t bits32;
        double wide;
        float narrow;
    } value;
    if (type == FIELD_F32) {
        value.bits32 = cursor_u32(cursor);
        text_printf(out, "%.7g", (double)value.narrow);
    } else {
        value.bits64 = cursor_u64(cursor);
        text_add(out, show_exact(value.wide).text);
    }
}

/* `count` is SIZE_MAX for as many as the cursor holds. */
static void add_elements(Decoder *decoder, const Field *element, Cursor *cursor, size_t count)
{
    Text *out = &decoder->text;
    bool fills = count == SIZE_MAX;
    if (element->type == FIELD_UTF8_UNIT) {
        Slice text = cursor_slice(cursor, fills ? cursor_left(cursor) : count);
        text_append(out, text.data, strnlen(text.data, text.len));
    } else if (element->type == FIELD_UTF16_UNIT) {
        Slice units = cursor_slice(cursor, fills ? cursor_left(cursor) : 2 * count);
        encoding_add_utf16(out, units);
        text_truncate(out, strlen(text_str(out)));
    } else {
        text_add_char(out, '[');
        for (size_t i = 0; i < count && !cursor->failed && (!fills || cursor_left(cursor)); i++) {
            text_add(out, i ? ", " : "");
            add_value(decoder, element, cursor);
        }
        text_add_char(out, ']');
    }
}

static void add_located_elements(Decoder *decoder, const Field *field, Cursor *cursor)
{
    size_t position = cursor_u16(cursor);
    size_t size = cursor_u16(cursor);
    Cursor rest = field->type == FIELD_RELATIVE_ARRAY ? *cursor : decoder->whole;
    cursor_take(&rest, position);
    Cursor elements = cursor_part(&rest, size);
    add_elements(decoder, field->inner, &elements, SIZE_MAX);
    cursor->failed |= elements.failed;
}

static void add_object(Decoder *decoder, const Field *object, Cursor *cursor)
{
    text_add_char(&decoder->text, '{');
    for (const Field *field = object->inner; field && !cursor->failed; field = field->next) {
        text_printf(&decoder->text, "%s%s%s", field == object->inner ? "" : ", ", field->name,
                    *field->name ? "=" : "");
        add_value(decoder, field, cursor);
    }
    text_add_char(&decoder->text, '}');
}

static void add_text(Decoder *decoder, const Field *field, Cursor *cursor)
{
    Text *out = &decoder->text;
    uint64_t zigzag = 0;
    cursor->failed |= ++decoder->values > MOST_VALUES;
    switch (field->type) {
    case FIELD_OBJECT:
        add_object(decoder, field, cursor);
        break;
    case FIELD_BOOL32:
    case FIELD_BOOL8:
        text_add(out, cursor_uint(cursor, field->type == FIELD_BOOL8 ? 1 : 4) ? "true" : "false");
        break;
    case FIELD_UTF8_UNIT:
    case FIELD_UTF16_UNIT:
        add_elements(decoder, field, cursor, 1);
        break;
    case FIELD_F32:
    case FIELD_F64:
        add_real(out, field->type, cursor);
        break;
    case FIELD_DECIMAL:
        add_hex_bytes(out, cursor_slice(cursor, 16));
        break;
    case FIELD_SYSTEM_TIME:
        fields_add_system_time(cursor, out);
        break;
    case FIELD_FILE_TIME:
        fields_add_file_time(cursor_u64(cursor), out);
        break;
    case FIELD_GUID:
        fields_add_guid(cursor, out);
        break;
    case FIELD_UTF16_STRING:
        cursor_utf16(cursor, out);
        break;
    case FIELD_COUNTED_UTF8:
        text_add_slice(out, cursor_slice(cursor, cursor_u16(cursor)));
        break;
    case FIELD_COUNTED_UTF16:
        add_elements(decoder, &(Field){.type = FIELD_UTF16_UNIT}, cursor, cursor_u16(cursor) / 2);
        break;
    case FIELD_UTF8_STRING:
        text_add_slice(out, cursor_utf8(cursor));
        break;
    case FIELD_SID:
        add_sid(cursor, out);
        break;
    case FIELD_KERNEL_SID:
        fields_add_kernel_sid(cursor, decoder->pointer_size, out);
        break;
    case FIELD_ARRAY:
        add_elements(decoder, field->inner, cursor, cursor_u16(cursor));
        break;
    case FIELD_FIXED_ARRAY:
        add_elements(decoder, field->inner, cursor, field->count);
        break;
    case FIELD_RELATIVE_ARRAY:
    case FIELD_LOCATED_ARRAY:
        add_located_elements(decoder, field, cursor);
        break;
    case FIELD_VARINT:
        zigzag = cursor_varint(cursor);
        add_integer(out, (int64_t)(zigzag >> 1 ^ -(zigzag & 1)), true);
        break;
    case FIELD_VARUINT:
        add_integer(out, (int64_t)cursor_varint(cursor), false);
        break;
    case FIELD_HEX_VARUINT:
        add_hex(out, cursor_varint(cursor));
        break;
    case FIELD_HEX32:
        add_hex(out, cursor_u32(cursor));
        break;
    case FIELD_HEX64:
        add_hex(out, cursor_u64(cursor));
        break;
    case FIELD_POINTER:
        add_hex(out, cursor_uint(cursor, decoder->pointer_size));
        break;
    default:
        if (is_integer(field->type))
            add_integer(out, read_integer(field->type, cursor), field->type != FIELD_U64);
        else
            cursor->failed = true;
    }
}

static void add_value(Decoder *decoder, const Field *field, Cursor *cursor)
{
    size_t index = decoder->spans.count;
    if (decoder->keeps_spans)
        ARRAY_PUSH(decoder->spans, (ValueSpan){field, .start = decoder->text.len});
    add_text(decoder, field, cursor);
    if (decoder->keeps_spans) {
        decoder->spans.items[index].end = decoder->text.len;
        decoder->spans.items[index].after = decoder->spans.count;
    }
}

static EventValueKind kind_of(const Field *field)
{
    FieldType type = field->type;
    if (type == FIELD_ARRAY || type == FIELD_FIXED_ARRAY || type == FIELD_RELATIVE_ARRAY ||
        type == FIELD_LOCATED_ARRAY)
        return field->inner->type == FIELD_UTF8_UNIT || field->inner->type == FIELD_UTF16_UNIT
                   ? EVENT_VALUE_TEXT
                   : EVENT_VALUE_LIST;
    if (type == FIELD_BOOL32 || type == FIELD_BOOL8)
        return EVENT_VALUE_FLAG;
    if ((type >= FIELD_I8 && type <= FIELD_F64) || type == FIELD_VARINT || type == FIELD_VARUINT ||
        type == FIELD_HEX32)
        return EVENT_VALUE_NUMBER;
    return type == FIELD_OBJECT ? EVENT_VALUE_OBJECT : EVENT_VALUE_TEXT;
}

static double number_in(const char *text)
{
    enum { EXACT_DIGITS = 15 };
    uint64_t whole = 0;
    size_t at = 0;
    for (; at < EXACT_DIGITS && text[at] >= '0' && text[at] <= '9'; at++)
        whole = 10 * whole + (uint64_t)(text[at] - '0');
    return text[at] ? strtod(text, NULL) : (double)whole;
}

static EventField value_at(const Decoder *decoder, size_t index, Arena *arena)
{
    const ValueSpan *spans = decoder->spans.items;
    const ValueSpan *own = &spans[index];
    EventField value = {
        own->field->name,
        arena_copy(arena, text_str(&decoder->text) + own->start, own->end - own->start),
        .kind = kind_of(own->field)};
    if (value.kind == EVENT_VALUE_NUMBER)
        value.number = number_in(value.value);
    if (value.kind == EVENT_VALUE_FLAG)
        value.number = *value.value == 't';
    if (value.kind == EVENT_VALUE_NUMBER && own->field->choices) {
        Text meaning = {0};
        enum_describe(own->field->choices, strtoull(value.value, NULL, 0), &meaning);
        value.meaning = meaning.len ? arena_strdup(arena, text_str(&meaning)) : NULL;
        text_free(&meaning);
    }
    for (size_t i = index + 1; i < own->after; i = spans[i].after)
        value.part_count++;
    EventField *parts =
        value.part_count ? arena_alloc(arena, value.part_count * sizeof *parts) : NULL;
    for (size_t i = index + 1, n = 0; n < value.part_count; i = spans[i].after)
        parts[n++] = value_at(decoder, i, arena);
    value.parts = parts;
    return value;
}

/* Objects are laid flat, so that each of their fields can be read and searched by name. */
static bool add_fields(Decoder *decoder, const Field *field, Cursor *cursor, Arena *arena,
                       EventFields *out)
{
    for (; field; field = field->next) {
        if (field->type == FIELD_OBJECT) {
            if (!add_fields(decoder, field->inner, cursor, arena, out))
                return false;
            continue;
        }
        Cursor attempt = *cursor;
        text_clear(&decoder->text);
        decoder->spans.count = 0;
        add_value(decoder, field, &attempt);
        if (attempt.failed)
            return false;
        *cursor = attempt;
        ARRAY_PUSH(*out, value_at(decoder, 0, arena));
    }
    return true;
}

void fields_decode(const Field *first, Cursor payload, unsigned pointer_size, Arena *arena,
                   EventFields *out)
{
    Decoder decoder = {.whole = payload, .pointer_size = pointer_size, .keeps_spans = true};
    text_room(&decoder.text, USUAL_LENGTH);
    add_fields(&decoder, first, &payload, arena, out);
    if (cursor_left(&payload)) {
        const char *name = payload.pos ? "Rest" : "Bytes";
        text_clear(&decoder.text);
        add_hex_bytes(&decoder.text, cursor_slice(&payload, cursor_left(&payload)));
        ARRAY_PUSH(*out, (EventField){name, .value = arena_strdup(arena, text_str(&decoder.text))});
    }
    ARRAY_FREE(decoder.spans);
    text_free(&decoder.text);
}

/* Leaves the cursor at the field's value. */
static const Field *find(const Field *field, Cursor *payload, const char *name)
{
    Decoder decoder = {.whole = *payload, .pointer_size = sizeof(uint64_t)};
    for (; field && !payload->failed && strcasecmp(field->name, name) != 0; field = field->next) {
        if (field->type == FIELD_UTF16_STRING)
            cursor_utf16(payload, NULL);
        else if (is_integer(field->type))
            read_integer(field->type, payload);
        else
            add_value(&decoder, field, payload);
    }
    text_free(&decoder.text);
    return payload->failed ? NULL : field;
}

bool fields_find_integer(const Field *first, Cursor payload, const char *name, int64_t *out)
{
    const Field *field = find(first, &payload, name);
    if (!field || !is_integer(field->type))
        return false;
    *out = read_integer(field->type, &payload);
    return !payload.failed;
}

bool fields_find_text(const Field *first, Cursor payload, const char *name, Text *out)
{
    const Field *field = find(first, &payload, name);
    Decoder decoder = {payload, sizeof(uint64_t), .text = *out};
    if (field)
        add_value(&decoder, field, &payload);
    *out = decoder.text;
    return field && !payload.failed;
}
