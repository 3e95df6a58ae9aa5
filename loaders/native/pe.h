/* A Windows binary: its identity, its code, its exports and its unwind data. */
#pragma once

#include "loaders/native/open_file.h"
#include "loaders/native/symbol_table.h"

enum { SECTION_HEADER_BYTES = 40 };

typedef struct {
    const OpenFile *file;
    InstructionSet machine;
    uint64_t base;
    uint32_t size, timestamp;
    const char *pdb_path; /* NULL when it names no PDB */
    PdbIdentity pdb;
    Sections sections;

    Cursor section_headers, directories;
    Cursor unwind; /* read when it is first needed */
    ARRAY(const char *) export_names;
    Arena arena;
} Pe;

/* Whether the bytes start a PE file that is not a managed assembly. */
bool pe_is_native(Slice head);
/* Borrows the file. Close the result even on failure. */
bool pe_open(Pe *pe, const OpenFile *file, Error *error);
void pe_close(Pe *pe);

/* The first of that type in its debug directory; valid until the file is closed. */
Cursor pe_debug_record(Pe *pe, uint32_t type, uint32_t longest);
bool pe_read(const Pe *pe, uint32_t rva, uint32_t size, Text *out); /* replaces `out` */
/* What the prologue of the x64 function at `rva` takes. False when the unwind data is damaged. */
bool pe_stack_size(Pe *pe, uint32_t rva, uint32_t *bytes);
/* The functions that a binary tells of by itself: exported ones, and those with unwind data. */
void pe_add_symbols(Pe *pe, SymbolTable *table);

InstructionSet pe_instruction_set(unsigned code);
void pe_read_sections(Cursor headers, Sections *out);
