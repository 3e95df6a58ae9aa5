#include "loaders/etl/record.h"

#include "model/core/array.h"

enum {
    MARKER_AT = 3,
    MARKER_TRACE = 0xC0,
    MARKER_MESSAGE = 0x90,
    FLAG_ITEMS = 0x1,
    FLAG_TEXT = 0x4,
};

typedef struct {
    uint8_t size; /* 0 for an unknown type */
    uint8_t pointer_size;
    uint8_t header;
} HeaderType;

static const HeaderType header_types[] = {
    [1] = {32, 4, HEADER_KERNEL},   [2] = {32, 8, HEADER_KERNEL},   [3] = {24, 4, HEADER_KERNEL},
    [4] = {24, 8, HEADER_KERNEL},   [16] = {16, 4, HEADER_KERNEL},  [17] = {16, 8, HEADER_KERNEL},
    [10] = {48, 4, HEADER_CLASSIC}, [20] = {48, 8, HEADER_CLASSIC}, [11] = {72, 4, HEADER_CLASSIC},
    [21] = {72, 8, HEADER_CLASSIC}, [18] = {80, 4, HEADER_MODERN},  [19] = {80, 8, HEADER_MODERN},
};

static inline uint64_t number_at(const uint8_t *bytes, size_t offset, size_t size)
{
    Cursor cursor = cursor_on(bytes + offset, size);
    return cursor_uint(&cursor, size);
}

/* Tools that write kernel events again give them the GUID of their group. */
static void recognise_kernel_guid(EtlRecord *record)
{
    static const struct {
        uint8_t guid[GUID_SIZE];
        KernelGroup group;
    } groups[] = {
        {GUID_OF(0x68fdd900, 0x4a3e, 0x11d1, 0x84f40000f80464e3), GROUP_HEADER},
        {GUID_OF(0x3d6fa8d0, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), GROUP_PROCESS},
        {GUID_OF(0x3d6fa8d1, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c), GROUP_THREAD},
        {GUID_OF(0xce1dbfb4, 0x137e, 0x4da6, 0x87b03f59aa102cbc), GROUP_PERFINFO},
        {GUID_OF(0x2cb15d1d, 0x5fc1, 0x11d2, 0xabe100a0c911f518), GROUP_IMAGE},
        {GUID_OF(0xdef2fe46, 0x7bd6, 0x4b80, 0xbd94f57fe20d0ce3), GROUP_STACK},
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (memcmp(groups[i].guid, record->guid, GUID_SIZE) == 0) {
            record->header = HEADER_KERNEL;
            record->id = (uint16_t)KERNEL_EVENT(groups[i].group, record->opcode);
            record->guid = NULL;
            return;
        }
    }
}

static void parse_kernel(const uint8_t *bytes, size_t header_size, EtlRecord *record)
{
    enum { COUNTER_SHIFT = 8, COUNTER_MASK = 7, HAS_PEBS_INDEX = 0x8000 };
    unsigned version = (unsigned)number_at(bytes, 0, 2);
    record->version = (uint8_t)version;
    record->opcode = bytes[6];
    record->id = (uint16_t)number_at(bytes, 6, 2);
    if (header_size == 16) {
        record->pid = record->tid = NO_ID;
        record->ticks = (int64_t)number_at(bytes, 8, 8);
    }
    if (version > UINT8_MAX) {
        cursor_take(&record->payload, version & HAS_PEBS_INDEX ? 8 : 0);
        record->counters =
            cursor_slice(&record->payload, 8 * (uint64_t)(version >> COUNTER_SHIFT & COUNTER_MASK));
    }
}

static void parse_modern(const uint8_t *bytes, EtlRecord *record)
{
    unsigned flags = (unsigned)number_at(bytes, 4, 2);
    record->is_text = flags & FLAG_TEXT;
    record->id = (uint16_t)number_at(bytes, 40, 2);
    record->version = bytes[42];
    record->opcode = bytes[45];
    record->activity = bytes + 64;
    Cursor *rest = &record->payload;
    for (bool more = flags & FLAG_ITEMS; more && !rest->failed;) {
        uint64_t item_size = cursor_u16(rest);
        cursor_u16(rest); /* type */
        more = cursor_u16(rest) & 1;
        rest->failed |= item_size < 8;
        cursor_take(rest, item_size - 6);
    }
    record->items = (Slice){(const char *)rest->data, rest->pos};
}

static void parse_message(Cursor *rest, EtlRecord *record)
{
    enum { SEQUENCE = 1, GUID = 2, COMPONENT = 4, TIME = 8 | 16, SYSTEM = 32 };
    cursor_take(rest, 6);
    unsigned flags = cursor_u16(rest);
    cursor_take(rest, flags & SEQUENCE ? 4 : 0);
    cursor_take(rest, flags & COMPONENT ? 4 : flags & GUID ? GUID_SIZE : 0);
    if (flags & TIME)
        record->ticks = (int64_t)cursor_u64(rest);
    record->tid = flags & SYSTEM ? cursor_u32(rest) : NO_ID;
    record->pid = flags & SYSTEM ? cursor_u32(rest) : NO_ID;
}

static bool is_message(const uint8_t *bytes)
{
    return (bytes[MARKER_AT] & (MARKER_TRACE | MARKER_MESSAGE)) == MARKER_MESSAGE;
}

static HeaderType type_of(const uint8_t *bytes)
{
    if (is_message(bytes))
        return (HeaderType){8, 8, HEADER_MESSAGE};
    bool known =
        (bytes[MARKER_AT] & MARKER_TRACE) == MARKER_TRACE && bytes[2] < COUNT_OF(header_types);
    return known ? header_types[bytes[2]] : (HeaderType){0};
}

RecordOutcome record_parse(const uint8_t *bytes, size_t size, EtlRecord *record)
{
    if (size < 8 || number_at(bytes, 0, 4) == UINT32_MAX || number_at(bytes, 0, 8) == 0)
        return RECORD_NONE_LEFT;
    HeaderType type = type_of(bytes);
    size_t length = number_at(bytes, type.header == HEADER_KERNEL ? 4 : 0, 2);
    if (!type.size || length < type.size || length > size)
        return RECORD_DAMAGED;
    record->header = type.header;
    record->size = (uint32_t)MIN((length + 7) & ~(size_t)7, size);
    record->pointer_size = type.pointer_size;
    record->is_text = false;
    record->guid = record->activity = NULL;
    record->items.len = record->counters.len = 0;
    /* Field by field: a whole cursor is built on the stack, and reading it back stalls. */
    record->payload.data = bytes + type.size;
    record->payload.size = length - type.size;
    record->payload.pos = 0;
    record->payload.failed = false;
    if (type.size > 16) {
        record->tid = (uint32_t)number_at(bytes, 8, 4);
        record->pid = (uint32_t)number_at(bytes, 12, 4);
        record->ticks = (int64_t)number_at(bytes, 16, 8);
    }
    if (type.header == HEADER_KERNEL) {
        parse_kernel(bytes, type.size, record);
    } else if (type.header == HEADER_MESSAGE) {
        record->id = record->version = record->opcode = 0;
        record->payload = cursor_on(bytes, length);
        parse_message(&record->payload, record);
    } else if (type.header == HEADER_MODERN) {
        record->guid = bytes + 24;
        parse_modern(bytes, record);
    } else {
        record->guid = bytes + 24;
        record->id = record->opcode = bytes[4];
        record->version = bytes[6];
    }
    if (record->guid)
        recognise_kernel_guid(record);
    record->payload.data += record->payload.pos;
    record->payload.size -= record->payload.pos;
    record->payload.pos = 0;
    return record->payload.failed ? RECORD_DAMAGED : RECORD_WHOLE;
}

bool record_peek_ticks(const uint8_t *bytes, size_t size, int64_t *ticks)
{
    HeaderType type = size < 8 ? (HeaderType){0} : type_of(bytes);
    Cursor cursor = cursor_on(bytes, size);
    EtlRecord record = {0};
    if (type.header == HEADER_MESSAGE) {
        parse_message(&cursor, &record);
    } else if (type.size) {
        cursor_take(&cursor, type.size == 16 ? 8 : 16);
        record.ticks = (int64_t)cursor_u64(&cursor);
    }
    if (record.ticks)
        *ticks = record.ticks;
    return record.ticks != 0;
}

Cursor record_item(const EtlRecord *record, ItemType type)
{
    Cursor items = cursor_on(record->items.data, record->items.len);
    while (cursor_left(&items)) {
        Cursor item = cursor_part(&items, cursor_u16(&items) - 2U);
        unsigned its_type = cursor_u16(&item);
        cursor_u16(&item);
        if (its_type == type)
            return cursor_part(&item, cursor_u16(&item));
    }
    return (Cursor){.failed = true};
}
