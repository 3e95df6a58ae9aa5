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
} ListingEntry;

typedef struct {
    FunctionCost function;
    Chain chain;
    ARRAY(ListingEntry) entries;
    Arena arena;
} FunctionListing;

/* Finds the function that --function means, and lists it. Free the listing even on failure. */
bool listing_build(Page *page, FunctionListing *listing, Error *error);
void listing_free(void *pointer);
