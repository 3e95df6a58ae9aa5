/* The fewest lines to remove and add, to turn one text into another. */
#pragma once

#include "model/core/array.h"
#include "model/core/text.h"

typedef ARRAY(Slice) Slices;

typedef struct {
    char sign; /* ' ', '-' or '+' */
    Slice text;
} DiffLine;

typedef ARRAY(DiffLine) DiffLines;

/* Appends every line of both, removals before additions. It borrows their text. */
void line_diff(const Slices *before, const Slices *after, DiffLines *out);
