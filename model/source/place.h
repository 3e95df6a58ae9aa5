/* From an address in a code version to its source line. */
#pragma once

#include "model/cost/profile.h"

typedef enum {
    PLACE_LINE,
    PLACE_PROLOG,
    PLACE_EPILOG,
    PLACE_NO_STATEMENT, /* the JIT or the compiler made the code by itself */
    PLACE_PRECOMPILED,
    PLACE_NO_IL_MAP,
    PLACE_NO_SYMBOLS,
    PLACE_NO_ADDRESS,
} SourcePlaceKind;

typedef struct {
    SourcePlaceKind kind;
    SourceFile file; /* these two only for PLACE_LINE */
    uint32_t line;
    const char *problem; /* for PLACE_NO_SYMBOLS: what is missing, and what to do */
    bool is_refused;     /* for the same: a file was found, and is not the right one */
} SourcePlace;

/* A frame of a sample. A caller's offset lies within its call. */
typedef struct {
    VersionId version;
    uint32_t offset; /* NO_ID when unknown */
} CodeSite;

typedef ARRAY(CodeSite) CodeSites;

/* Replaces `out` with the frames of one of the profile's stacks, innermost first. */
void place_list_sites(const CostProfile *profile, const AddressCost *stack, CodeSites *out);
/* Inlined code has the line that calls it. Reads a PDB when it is first needed. */
SourcePlace place_of_site(const Trace *trace, CodeSite site);
/* The method's sequence points, from its PDB or else from the trace. Where there are none,
 * `why_not`, which may be NULL, is set. */
SequencePoints place_points_of(const Trace *trace, const Method *method, SourcePlace *why_not);

const char *place_kind_key(SourcePlaceKind kind);   /* NULL for PLACE_LINE */
const char *place_kind_words(SourcePlaceKind kind); /* the same */
