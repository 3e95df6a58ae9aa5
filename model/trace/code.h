/* Methods and the versions of their code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/core/names.h"

/* Times are nanoseconds from the start of the trace. */
#define TIME_UNKNOWN INT64_MIN
#define TIME_NEVER INT64_MAX

typedef uint32_t MethodId;
typedef uint32_t VersionId;

typedef enum {
    CODE_R2R,
    CODE_NGEN,
    CODE_AOT,
    CODE_INTERPRETED, /* no event says it: it is inferred, unless a perf map marks it */
    CODE_MINOPT,
    CODE_TIER0,
    CODE_TIER0_INSTRUMENTED,
    CODE_TIER1_INSTRUMENTED,
    CODE_OSR,
    CODE_TIER1,
    CODE_OPTIMIZED,
    CODE_JIT, /* made at run time, tier not recorded */
    CODE_STUB,
    CODE_NATIVE,
    CODE_UNKNOWN, /* the input does not say */
    CODE_KIND_COUNT
} CodeKind;

const char *code_kind_name(CodeKind kind);  /* Tier-1 instr */
const char *code_kind_brief(CodeKind kind); /* T1i */
const char *code_kind_key(CodeKind kind);   /* tier1_instrumented */
bool code_kind_is_jitted(CodeKind kind);
bool code_kind_is_precompiled(CodeKind kind);

enum {
    EVIDENCE_ENTRY_POINT = 1,
    EVIDENCE_LOAD = 2,
    EVIDENCE_RUNDOWN = 4,
    EVIDENCE_UNLOAD = 8,
    EVIDENCE_SYMBOL = 16, /* the tier is part of a frame's name */
};

typedef struct {
    MethodId method;
    VersionId next; /* the method's next version in time, or NO_ID */
    uint64_t start;
    uint32_t size;    /* bytes, cold parts included; 0 when unknown */
    uint8_t kind;     /* CodeKind */
    uint8_t evidence; /* EVIDENCE_ bits */
    bool is_thunk;    /* leads to the other form of an async method; no step of its history */
    int64_t loaded;   /* or TIME_UNKNOWN */
    int64_t unloaded; /* or TIME_NEVER */
} CodeVersion;

typedef enum {
    METHOD_MANAGED,
    METHOD_NATIVE,
    METHOD_STUB,       /* code that the runtime makes for itself */
    METHOD_UNRESOLVED, /* stands for the frames of one module that have no name */
    METHOD_MARKER,     /* not code: a stack that is missing or cut */
} MethodKind;

/* Offsets into a name: Namespace.Type.Method(parameters). A native name is all member. */
typedef struct {
    uint16_t type, member, parameters;
} NameParts;

/* UINT16_MAX stands for any offset that is too large. */
static inline uint16_t name_offset(size_t offset)
{
    return offset < UINT16_MAX ? (uint16_t)offset : UINT16_MAX;
}

typedef struct {
    NameId name;     /* as C# spells it */
    NameId raw_name; /* as the input spells it */
    NameId module;   /* assembly or image; 0 when unknown */
    uint32_t process;
    uint32_t module_number;                /* among the trace's modules, from 1; 0 when unknown */
    uint32_t token;                        /* of its definition there; 0 when unknown */
    VersionId first_version, last_version; /* NO_ID when no code is known */
    uint32_t first_thunk, thunk_count;     /* a run of the versions */
    uint32_t failed_lookups;               /* R2R lookups that found nothing */
    uint32_t il_size;                      /* 0 when unknown */
    NameParts parts;
    uint8_t kind; /* MethodKind */
    bool r2r_rejected;
    bool dynamic;
    bool is_native_aot; /* its raw name is its symbol */
    bool generic;       /* an instantiation of a generic method, or of a method of a generic type */
    bool is_stripped;   /* it stands for all of a library's functions that have no name */
} Method;

typedef enum { CALL_FIRST, CALL_INLINED, CALL_NOT_INLINED } JitCallKind;

/* A call that the JIT's events show. The caller of an inlinee is the method being compiled. */
typedef struct {
    NameId caller, callee; /* as C# spells them */
    NameId reason;         /* why it was not inlined */
    JitCallKind kind;
} JitCall;
