/* Which code held an address at a time. Addresses are reused after code is freed. */
#pragma once

#include "model/core/array.h"
#include "model/trace/code.h"

typedef struct {
    uint32_t process;
    VersionId version;
    uint64_t start, end;
    int64_t from, until; /* TIME_UNKNOWN and TIME_NEVER when open */
    bool from_is_hint;   /* the code may be older than the event that told of it */
    uint64_t reach;      /* set by code_map_seal */
} CodeRange;

typedef ARRAY(CodeRange) CodeMap;

/* The times [from, until) for which an answer holds. */
typedef struct {
    int64_t from, until;
} Validity;

#define ALWAYS_VALID ((Validity){TIME_UNKNOWN, TIME_NEVER})

void code_map_seal(CodeMap *map); /* after the last range is added, before the first search */
/* NO_ID when no code is known there. Narrows `validity`. */
VersionId code_map_find(const CodeMap *map, uint32_t process, uint64_t address, int64_t time,
                        Validity *validity);
