/* What a decoder of events is, and what it is given, whichever kind of file the events are in. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/clr/fields.h"
#include "loaders/format.h"

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER "Microsoft-Windows-DotNETRuntimeRundown"
#define ANY_EVENT UINT32_MAX

enum { OPCODE_START = 1, OPCODE_STOP = 2 };

typedef struct {
    NameId provider, name;
    uint32_t id;
    uint8_t version;
    const Field *fields; /* NULL when unknown */
} EventType;

/* Valid during the call that receives it. Events do not come in time order, but the runtime's own
 * do within one thread. */
typedef struct {
    Trace *trace;
    const EventType *type;
    int64_t time;
    uint32_t process, thread;          /* indexes into the trace's */
    uint32_t stack;                    /* raw; 0 unless a row wants it */
    uint8_t opcode, pointer_size;      /* a 64-bit ETL also holds 32-bit processes */
    const uint8_t *activity, *related; /* NULL when the event has none */
} RuntimeEvent;

static inline const uint8_t *activity_or_null(const uint8_t *id)
{
    static const uint8_t none[ACTIVITY_ID_SIZE];
    return id && memcmp(id, none, sizeof none) != 0 ? id : NULL;
}

typedef struct {
    const char *provider; /* NULL for any but the runtime's two */
    uint32_t id;          /* or ANY_EVENT; not looked at if the row has a name */
    /* A payload that is left failed counts as a damaged event. */
    void (*read)(void *state, const RuntimeEvent *event, Cursor *payload);
    bool wants_stack;
    const char *name;
    const char *sole_measure; /* its key, if each sound event is a sample of it and no more */
} DecoderRow;

typedef struct MethodEvents MethodEvents;

/* What is known once all events are read. The input has its quality, and the trace its methods. */
typedef struct {
    Trace *trace;
    const Loading *loading;
    const MethodEvents *methods;
    const AddressSpace *space;
    StackResolver *stacks;
} Decoded;

typedef struct {
    const DecoderRow *rows;
    size_t row_count;
    size_t state_size; /* the state starts zeroed */
    /* May be NULL. It frees what the state holds. The raw stacks of all samples in the trace's
     * measures are resolved after it. */
    void (*finish)(void *state, const Decoded *decoded);
} EventDecoder;

#define DECODER_ROWS(table) .rows = (table), .row_count = COUNT_OF(table)

extern const EventDecoder il_map_decoder, kept_code_decoder;
extern const EventDecoder gc_decoder;
extern const EventDecoder request_decoder;
extern const EventDecoder method_decoder, mark_decoder, counter_decoder, heap_decoder, pgo_decoder;
extern const EventDecoder alloc_decoder, blocking_decoder, throw_decoder, jit_decoder;
