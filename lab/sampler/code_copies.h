/* Copies the pages of managed code in which samples fall, with the targets of their calls. It has
 * to be done as the program runs: one that exits by itself is gone before its methods are known. */
#pragma once

#include "lab/sampler/mappings.h"

typedef struct {
    uint64_t samples, samples_at_copy;
    uint64_t sampled_parts; /* a bit for each 64 bytes */
    uint64_t hash;          /* of the copy in the journal; 0 when it has none */
} CopiedPage;

/* A zeroed value is empty. */
typedef struct {
    ARRAY(CopiedPage) pages;
    Map page_by_address;
    ARRAY(uint64_t) targets;
    Map target_by_operand;
    uint64_t targets_until; /* a callee that is not yet compiled may be by then */
    Memory cells;           /* and stubs, which lie close together; as old as the targets */
    uint64_t samples;
} CodeCopies;

/* For the stack of each sample, innermost first. */
void code_copies_add_sample(CodeCopies *copies, const Mappings *mappings, const uint64_t *frames,
                            size_t count);
void code_copies_free(CodeCopies *copies);
