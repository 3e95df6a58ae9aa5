/* One event of a buffer, whichever of the kinds of header it has. */
#pragma once

#include "loaders/io/cursor.h"
#include "model/core/map.h"

typedef enum {
    HEADER_KERNEL,  /* named by group and opcode; also a classic header with a kernel GUID */
    HEADER_CLASSIC, /* named by GUID and opcode */
    HEADER_MODERN,  /* named by GUID and id */
    HEADER_MESSAGE, /* WPP, which only the program's PDB can describe */
} HeaderKind;

typedef enum {
    GROUP_HEADER = 0,
    GROUP_PROCESS = 3,
    GROUP_THREAD = 5,
    GROUP_PERFINFO = 15,
    GROUP_IMAGE = 20,
    GROUP_STACK = 24,
} KernelGroup;

#define KERNEL_EVENT(group, opcode) ((group) << 8 | (opcode))

/* Windows keeps a GUID's first three fields little-endian. */
#define GUID_OF(a, b, c, tail)                                                                     \
    {                                                                                              \
        (a) & 0xFF, (a) >> 8 & 0xFF, (a) >> 16 & 0xFF, (a) >> 24 & 0xFF, (b)&0xFF, (b) >> 8,       \
            (c)&0xFF, (c) >> 8, (tail) >> 56 & 0xFF, (tail) >> 48 & 0xFF, (tail) >> 40 & 0xFF,     \
            (tail) >> 32 & 0xFF, (tail) >> 24 & 0xFF, (tail) >> 16 & 0xFF, (tail) >> 8 & 0xFF,     \
            (tail)&0xFF                                                                            \
    }

enum { GUID_SIZE = 16 };

typedef struct {
    HeaderKind header;
    uint32_t size;     /* with the padding after it */
    int64_t ticks;     /* left alone when the event has no time */
    uint32_t pid, tid; /* of whoever logged it; NO_ID when the header has none */
    uint16_t id;       /* a KERNEL_EVENT, a classic opcode or a modern id */
    uint8_t version, opcode, pointer_size;
    bool is_text;        /* the payload is one string, from EventWriteString */
    const uint8_t *guid; /* NULL for HEADER_KERNEL and HEADER_MESSAGE */
    const uint8_t *activity;
    Slice items;    /* the extended items of a modern header */
    Slice counters; /* running totals of the processor's hardware counters, 8 bytes each */
    Cursor payload;
} EtlRecord;

typedef enum { RECORD_WHOLE, RECORD_NONE_LEFT, RECORD_DAMAGED } RecordOutcome;

RecordOutcome record_parse(const uint8_t *bytes, size_t size, EtlRecord *record);
/* The time alone, from the first bytes of an event. False when it has none. */
bool record_peek_ticks(const uint8_t *bytes, size_t size, int64_t *ticks);

typedef enum {
    ITEM_RELATED_ACTIVITY = 1,
    ITEM_STACK_32 = 5,
    ITEM_STACK_64 = 6,
    ITEM_SCHEMA = 11,
    ITEM_TRAITS = 12
} ItemType;

/* A failed cursor when the event has no such item. */
Cursor record_item(const EtlRecord *record, ItemType type);

static inline uint64_t record_pointer(const EtlRecord *record, Cursor *payload)
{
    return record->pointer_size == 8 ? cursor_u64(payload) : cursor_u32(payload);
}
