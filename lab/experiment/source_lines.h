/* Turns the places in IL that the shim logs into source lines, where the assemblies are. */
#pragma once

#include "model/core/text.h"

/* Starts a line "line ATTEMPT FIRST LAST\tFILE\tTEXT". Without the source, the text is empty. */
#define SOURCE_LINE_PREFIX "line "

/* The shim's log, with such lines in place of its "from" lines. Code from an assembly without a
 * PDB has the line that inlined it. */
NEVER_NULL const char *source_lines_resolve(const char *log, Arena *arena);
