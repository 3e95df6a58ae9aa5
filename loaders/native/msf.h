/* The container of a PDB: numbered streams, each scattered over blocks. A block is read when it is
 * first asked for. */
#pragma once

#include "loaders/native/open_file.h"

/* The compressed container, which is not read. */
#define MSFZ_START "Microsoft MSFZ Container"
#define MSFZ_NEXT_STEP "expand it with `pdbconv --decompress`, or get the PDB that the linker wrote"

#define MSF_MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"

typedef struct {
    uint32_t size;
    Cursor blocks;
    uint8_t *bytes; /* as large as the stream, but untouched pages cost nothing */
    bool *loaded;
} MsfStream;

typedef struct {
    const OpenFile *file;
    uint32_t block_size, stream_count;
    MsfStream *streams;
    Arena arena;
} Msf;

/* Borrows the file. Close the result even on failure. */
bool msf_open(Msf *msf, const OpenFile *file, Error *error);
void msf_close(Msf *msf);

uint32_t msf_size(const Msf *msf, uint32_t stream); /* 0 when absent */
/* Valid until msf_close. Failed when it does not lie within the stream. */
Cursor msf_view(Msf *msf, uint32_t stream, uint64_t offset, uint64_t len);
Cursor msf_whole(Msf *msf, uint32_t stream);
/* The same for bytes that are needed once: they replace those of `buffer`. */
Cursor msf_copy(const Msf *msf, uint32_t stream, uint64_t offset, uint64_t len, Text *buffer);
/* The record that starts with its u16 length at `offset`, that length included. */
Cursor msf_record(Msf *msf, uint32_t stream, uint64_t offset);
