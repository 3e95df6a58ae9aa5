/* The Stack rows of a dump. They belong to whichever event has the same time and thread, and come
 * in pieces, so they are all kept until the samples are known. */
#pragma once

#include "loaders/export/export.h"

typedef struct {
    int64_t time;
    uint64_t tid;
    uint64_t leaf_address; /* 0 when not printed */
    StackId text_stack;
    uint32_t previous; /* the piece before it with this time and thread, or NO_ID */
    bool starts_in_kernel, ends_in_kernel;
} StackPiece;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(StackPiece) pieces;
    Map last_piece; /* by time and thread */
    StackPiece open;
    bool open_continues; /* its rows carry on the numbers of an earlier piece */
    uint64_t last_number;
    IdList frames; /* of the open piece, leaf first */
} DumpStacks;

typedef struct {
    int64_t time;
    uint64_t tid, number, address; /* number 1 is the leaf */
    NameId text;
    bool in_kernel;
} StackRow;

void dump_stacks_add(DumpStacks *stacks, Export *export, const StackRow *row);
/* Call it after the last row. */
void dump_stacks_close(DumpStacks *stacks, Export *export);
/* The text stack of a sample, which ends in the sample's own frame, `row->text`. EMPTY_STACK when
 * the dump has none for it. */
StackId dump_stacks_find(DumpStacks *stacks, Export *export, const StackRow *row);
void dump_stacks_free(DumpStacks *stacks);
