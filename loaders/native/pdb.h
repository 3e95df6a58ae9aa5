/* A native PDB. Opening one reads only its identity; indexing reads where its functions are; names,
 * lines and inline sites are read for the functions that are asked about. */
#pragma once

#include "loaders/native/msf.h"
#include "loaders/native/symbol_table.h"

enum { STREAM_INFO = 1, STREAM_TYPES = 2, STREAM_DBI = 3, STREAM_IDS = 4 };

typedef struct UnitLines UnitLines;

/* What one object file gave. Microsoft calls it a module. */
typedef struct {
    const char *name;
    uint32_t stream, symbol_bytes, old_line_bytes, line_bytes;
    UnitLines *lines; /* NULL until they are needed */
} PdbUnit;

typedef struct {
    Msf msf;
    PdbIdentity identity;
    InstructionSet machine;
    Sections sections;
    bool sections_assumed; /* the PDB has no section headers, and there was no image to ask */
    bool is_managed;       /* why it did not open; another copy would not help */

    Cursor dbi_header, contributions;
    ARRAY(PdbUnit) units;
    uint32_t names_stream;
    Map name_by_id;
    ARRAY(const char *) id_names;
    Arena arena;
} Pdb;

/* Borrows the file. Close the result even on failure. */
bool pdb_open(Pdb *pdb, const OpenFile *file, Error *error);
/* `image_size` is 0 when it is not known. The table borrows the PDB. */
bool pdb_index(Pdb *pdb, uint32_t image_size, SymbolTable *table, Error *error);
void pdb_close(Pdb *pdb);

/* Sets the line of the last frame, which is the procedure's, and appends what was inlined. */
void pdb_locate(Pdb *pdb, const RawSymbol *procedure, uint32_t rva, SourceFrames *frames);
/* The locals and saved registers of an x86 function. */
bool pdb_frame_size(Pdb *pdb, uint32_t rva, uint32_t size, uint32_t *bytes);

const char *pdb_string(Pdb *pdb, uint32_t offset);    /* of /names */
const char *pdb_function_name(Pdb *pdb, uint32_t id); /* with its scope */
void pdb_lines_free(UnitLines *lines);                /* accepts NULL */

/* NO_ID when it has none. */
static inline uint32_t pdb_rva(const Pdb *pdb, uint32_t segment, uint32_t offset)
{
    if (!segment || segment > pdb->sections.count ||
        offset >= pdb->sections.items[segment - 1].size)
        return NO_ID;
    return pdb->sections.items[segment - 1].rva + offset;
}
