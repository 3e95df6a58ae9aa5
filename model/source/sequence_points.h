/* Which source line each part of a method's IL was compiled from. */
#pragma once

#include "model/native/module.h"

typedef struct {
    uint32_t il_offset;
    uint32_t line, end_line; /* both are 0 for code that the compiler added */
    const SourceFile *file;
} SequencePoint;

typedef struct {
    const SequencePoint *items; /* by rising offset */
    size_t count;
} SequencePoints;

/* An assembly's portable PDB. */
struct ManagedSymbols {
    const char *problem; /* why there is none; NULL otherwise */
    bool is_refused;     /* one was found, but is of another build or damaged */
    /* The list is valid until the next call, and its files as long as the PDB. */
    SequencePoints (*points)(ManagedSymbols *self, uint32_t token);
};

/* As in an exception's stack trace, code that the compiler added counts as the statement before it.
 * NULL when there is none, and in a Razor page, where such code writes the markup. */
const SequencePoint *sequence_points_find(SequencePoints points, uint32_t il_offset);
