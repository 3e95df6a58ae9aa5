/* Finds the symbols of a trace's images, and opens a PDB, a binary or a linker map by itself. */
#pragma once

#include "loaders/format.h"
#include "model/native/frames.h"

extern const Format pdb_format, pe_format, linker_map_format;

/* Tells the trace where its symbols may be: beside it, in its archive, and in the places that the
 * user named. Call it before the first native_frame; further calls do nothing. */
void symbols_attach(Trace *trace, const Loading *loading);
/* The paths that the trace gives are then taken to be under this folder. Borrows it. */
void symbols_set_root(Trace *trace, const char *root);
/* Whether a file of this format, which may be NULL, and name is one that a trace may need. */
bool symbols_may_use(const Format *format, const char *name);
/* Whether the path is a folder, or a plain PDB, binary or linker map. */
bool symbols_are_at(const char *path);
