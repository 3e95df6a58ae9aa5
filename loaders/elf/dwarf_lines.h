/* The source line and the inlined functions at an address, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "model/native/module.h"

/* Start it with the DWARF, which may be NULL, and the rest zeroed. */
typedef struct {
    Dwarf *dwarf;
    Dwarf_Die unit; /* the last one used */
    bool has_unit;
    Map indexed_units;
    ARRAY(Dwarf_Die) functions;
    Map function_by_start;
    Names *texts;
} DwarfLines;

/* `out` holds the function that starts at `start`. That gets its line, and what was inlined there
 * follows. */
void dwarf_lines_locate(DwarfLines *lines, uint64_t start, uint64_t address, SourceFrames *out);
void dwarf_lines_free(DwarfLines *lines);
