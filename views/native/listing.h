/* One function's instructions, with their samples and the source lines between them. */
#pragma once

#include "views/native/state.h"

typedef enum {
    ENTRY_MANAGED_LINE,
    ENTRY_SOURCE_LINE,
    ENTRY_INSTRUCTION,
    ENTRY_UNDECODED,
    ENTRY_TABLE,
    ENTRY_ADDRESS, /* a sampled address, where there is no binary to decode */
} ListingEntryKind;

typedef struct {
    ListingEntryKind kind;
    Instruction instruction; /* of a line, only the address where its code starts */
    SourceFrame frame;       /* of an instruction, the innermost */
    uint32_t depth;          /* of inlining */
    const char *text;
    double self, called;
    const char *target;       /* the name of what a call or a jump leaves for, or NULL */
    uint32_t target_function; /* of the image, or for managed code a version; or NO_ID */
    char sign;                /* in a comparison: '+', '-' or ' ' */
    double base_self;
} ListingEntry;

typedef struct FunctionListing {
    const NativeState *side;            /* set it before building */
    const struct FunctionListing *base; /* that it is compared with, or NULL */
    FunctionCost function;
    Chain chain;
    ARRAY(ListingEntry) entries;
    Arena arena;
} FunctionListing;

/* Finds the function that a pattern or an address means on that side, and lists it. `tier` may be
 * NULL. Free the listing even on failure. */
bool listing_build(Page *page, const char *wanted, const char *tier, FunctionListing *listing,
                   Error *error);
void listing_free(void *pointer);
/* Merges the base's entries into the listing's, each with its sign. Borrows the base. */
void listing_compare(FunctionListing *listing, const FunctionListing *base);
