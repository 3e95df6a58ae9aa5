/* The Universal.System events of version 6: processes, mapped files and symbols. */
#pragma once

#include "loaders/clr/address_space.h"
#include "loaders/io/cursor.h"

typedef enum {
    UNIVERSAL_NONE,
    UNIVERSAL_PROCESS,
    UNIVERSAL_MAPPING,
    UNIVERSAL_SYMBOL
} UniversalKind;

typedef struct {
    int64_t time;
    uint64_t mapping, start, end;
    uint32_t process;
    NameId name;
    bool is_assembly; /* of a mapping */
} UniversalRange;

typedef struct {
    ARRAY(UniversalRange) mappings, symbols;
} UniversalEvents;

UniversalKind universal_kind_named(const char *event_name);
/* False when the payload is too short. */
bool universal_add(UniversalEvents *events, Trace *trace, UniversalKind kind, uint32_t process,
                   int64_t time, Cursor payload);
/* Fills the symbol and image layers. Call it after the runtime layer is sealed. */
void universal_publish(const UniversalEvents *events, Trace *trace, AddressSpace *space);
void universal_free(UniversalEvents *events);
