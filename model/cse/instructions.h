/* What one CSE does to the method's code, read from two listings that differ in it alone. */
#pragma once

#include "model/cse/cse.h"

typedef struct {
    const char *text; /* as the listing has it, with single blanks */
    unsigned loops;   /* that it lies in */
} CseInstruction;

typedef struct {
    const CseInstruction *items;
    size_t count;
} CseInstructions;

typedef struct {
    uint32_t without, with; /* the two experiments; NO_ID when no such pair has listings */
    /* Apart from those that only move, copy a register, or get other registers. */
    CseInstructions removed, added;
    const char *saved; /* "2 idiv, load": what runs less often, or ""; NULL without a pair */
} CseCodeChange;

/* Takes the pair that is nearest to the default. */
CseCodeChange cse_instructions_of(const CseResults *results, const CseBenchmark *benchmark,
                                  unsigned bit, Arena *arena);
/* The same for the texts of two listings. It leaves the experiments unset. */
CseCodeChange cse_instructions_between(Slice without, Slice with, Arena *arena);
