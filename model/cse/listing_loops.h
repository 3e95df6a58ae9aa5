/* The natural loops of a listing, which unlike its backward jumps do not depend on its layout. */
#pragma once

#include "model/core/line_diff.h"

/* For each of a listing's code lines, the loops that it lies in. Code that only a jump table or an
 * exception leads to lies in none, nor does any of a huge method. The caller frees the result. */
NEVER_NULL unsigned *listing_loops_count(const Slices *lines);
