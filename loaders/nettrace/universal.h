/* The Universal.System events of version 6: processes, mapped files and symbols. */
#pragma once

#include "loaders/clr/decoder.h"

typedef struct {
    int64_t time;
    uint64_t mapping, start, end;
    uint32_t process;
    NameId name;
    bool is_assembly; /* this and the rest are of a mapping */
    NameId path;
    uint64_t file_offset, metadata;
} UniversalRange;

/* What the recorder read in an ELF file. */
typedef struct {
    NameId build_id;
    uint64_t shift;   /* of its code: the address in the file, less the offset */
    bool has_runtime; /* our sampler says so of a single-file program */
} ElfMetadata;

typedef struct {
    ARRAY(UniversalRange) mappings, symbols;
    ARRAY(ElfMetadata) elf_files;
    Map elf_file_by_id;
} UniversalEvents;

extern const EventDecoder universal_decoder;

/* Fills the symbol and image layers. Call it after the runtime layer is sealed. */
void universal_publish(const UniversalEvents *events, Trace *trace, AddressSpace *space);
void universal_free(UniversalEvents *events);
