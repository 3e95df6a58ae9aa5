/* The Universal.System events of version 6: processes, mapped files and symbols. */
#pragma once

#include "loaders/clr/decoder.h"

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

extern const EventDecoder universal_decoder;

/* Fills the symbol and image layers. Call it after the runtime layer is sealed. */
void universal_publish(const UniversalEvents *events, Trace *trace, AddressSpace *space);
void universal_free(UniversalEvents *events);
