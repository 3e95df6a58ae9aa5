/* Collects the runtime's method, module and version events, from any container. */
#pragma once

#include "loaders/clr/decoder.h"

typedef enum {
    RECORD_LOAD,
    RECORD_UNLOAD,
    RECORD_RUNDOWN,
    RECORD_ENTRY_POINT, /* `start` is 0 when the lookup failed */
    RECORD_JITTING,     /* only names the method */
} RecordKind;

enum {
    METHOD_FLAG_DYNAMIC = 0x1,
    METHOD_FLAG_GENERIC = 0x2,
    METHOD_FLAG_JITTED = 0x8,
    METHOD_FLAG_STUB = 0x10,
    METHOD_FLAG_R2R_REJECTED = 0x40,
};

/* Where each part starts in "result Type::Member(parameters)". */
typedef struct {
    NameId text; /* 0 for an event without names */
    uint32_t type, member, parameters;
} RecordedName;

typedef struct {
    int64_t time;
    uint64_t method_id, module_id, start;
    uint64_t code_id;              /* 0 for a method's first version */
    uint32_t size, flags, process; /* in RECORD_JITTING, the size of the IL */
    uint32_t stack;                /* of RECORD_JITTING */
    uint32_t token;                /* 0 when the event has none */
    RecordKind kind;
    RecordedName name;
} MethodRecord;

typedef struct {
    int64_t time;
    uint64_t module_id;
    uint32_t process, flags;
    NameId path, build, pdb_path;
    bool is_load;
} ModuleRecord;

struct MethodEvents {
    ARRAY(MethodRecord) methods;
    ARRAY(ModuleRecord) modules;
    Text type, member, signature, joined;
};

void method_events_free(MethodEvents *events);
