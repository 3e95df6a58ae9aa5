/* What a trace tells of the inside of its code: the runtime's IL maps, and the lines and bytes that
 * `collect` kept. */
#pragma once

#include "model/source/sequence_points.h"

/* In place of an IL offset. */
#define IL_NONE UINT32_MAX
#define IL_PROLOG (UINT32_MAX - 1)
#define IL_EPILOG (UINT32_MAX - 2)

typedef struct {
    uint32_t native_offset, il_offset;
} IlMapEntry;

typedef struct {
    const IlMapEntry *items; /* in the runtime's order, which is not always by offset */
    size_t count;
} IlMap;

/* Where a call or a jump led, after any stubs. */
typedef struct {
    uint32_t end;     /* the offset after the instruction */
    VersionId callee; /* NO_ID when the trace does not name it */
} KeptCall;

typedef struct {
    Slice bytes;
    const KeptCall *calls;
    size_t call_count;
} KeptCode;

typedef struct {
    Arena arena;
    ARRAY(IlMap) il_maps;
    ARRAY(SequencePoints) lines;
    ARRAY(KeptCode) code;
    Map il_map_by_version, code_by_version;
    Map lines_by_method; /* by its module's build and its token */
} CodeDetails;

void code_details_free(CodeDetails *details);

/* Each is empty when the trace has none. */
IlMap code_details_il_map(const CodeDetails *details, VersionId version);
SequencePoints code_details_lines(const CodeDetails *details, NameId build, uint32_t token);
KeptCode code_details_code(const CodeDetails *details, VersionId version);

uint32_t il_map_find(IlMap map, uint32_t native_offset);
/* The nearest IL offsets before and after that place, other than IL_NONE where there are any. */
void il_map_find_neighbours(IlMap map, uint32_t native_offset, uint32_t *before, uint32_t *after);
