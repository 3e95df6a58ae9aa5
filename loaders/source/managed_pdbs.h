/* Finds the portable PDBs of a trace's assemblies. One of another build is never used. */
#pragma once

#include "loaders/native/finder.h"
#include "loaders/source/portable_pdb.h"

/* A zeroed one is empty. */
typedef struct {
    ARRAY(PortablePdb *) pdbs; /* those that were not found hold only a problem */
    Map by_module;
} ManagedPdbs;

/* `assembly` and `pdb` are the paths that the trace gives, and may be empty. */
NEVER_NULL ManagedSymbols *managed_pdbs_find(ManagedPdbs *pdbs, NativeStore *store, Finder *finder,
                                             const char *assembly, const char *pdb,
                                             const char *build);
/* For an assembly at hand: the PDB beside it or within it, or one that holds only a problem. */
NEVER_NULL PortablePdb *managed_pdb_beside(const char *path, const Image *assembly, Arena *arena);
/* Replaces `out` with a source file that a PDB in use embeds. */
bool managed_pdbs_source(const ManagedPdbs *pdbs, Slice checksum, Text *out);
void managed_pdbs_free(ManagedPdbs *pdbs);
