/* Names for what R2R code assumes of the processor. */
#pragma once

#include "model/coverage/assembly_code.h"

static inline bool instruction_sets_any(InstructionSets sets)
{
    return sets.present || sets.absent;
}

/* Without those that every processor of an architecture has. */
InstructionSets instruction_sets_that_vary(InstructionSets sets);
unsigned
instruction_sets_vector_bits(InstructionSets sets); /* of Vector<T>; 0 when it may be any */
/* Appends "a processor without AVX2", or "a Vector<T> of 128 bits". */
void instruction_sets_describe(InstructionSets sets, Text *out);
