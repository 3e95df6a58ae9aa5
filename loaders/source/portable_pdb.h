/* A portable PDB: the sequence points of an assembly's methods, and the source that it embeds. */
#pragma once

#include "loaders/clr/metadata/image.h"
#include "loaders/native/open_file.h"
#include "model/source/sequence_points.h"

typedef struct {
    ManagedSymbols base;
    Text build; /* its GUID, as a trace spells it */
    Text bytes;
    Image image;
    SourceFile *files; /* by document, each read when it is first needed */
    uint32_t token;    /* whose points these are */
    ARRAY(SequencePoint) points;
    Arena arena;
} PortablePdb;

bool portable_pdb_recognise(Slice head);
/* The file is a PDB, or an assembly. NULL on failure; for an assembly that embeds none, the error
 * is then empty. */
PortablePdb *portable_pdb_read(const OpenFile *file, Error *error);
void portable_pdb_free(PortablePdb *pdb); /* accepts NULL */
/* Replaces `out` with the embedded source file that has this checksum. */
bool portable_pdb_source(PortablePdb *pdb, Slice checksum, Text *out);
