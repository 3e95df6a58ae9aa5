/* The files that recorded processes had mapped, and their functions where this machine has them. */
#pragma once

#include "loaders/clr/code_map.h"
#include "loaders/elf/elf_file.h"
#include "loaders/format.h"
#include "loaders/perf/data_header.h"

typedef struct {
    const char *path;
    const char *build_id; /* in hex; NULL when it was not recorded */
    bool was_sought;
    ElfFile *elf; /* NULL unless it is of that build */
    FunctionTable functions;
} MappedFile;

typedef struct {
    uint32_t file;
    uint64_t start, offset;
} FileMapping;

typedef struct {
    const Loading *loading;
    bool is_of_this_machine;
    Names *paths; /* id n is files.items[n - 1] */
    ARRAY(MappedFile) files;
    ARRAY(FileMapping) mappings;
    CodeMap code;          /* a range's process is its pid, and its version a mapping */
    uint64_t kernel_start; /* 0 unless this machine runs the recorded kernel */
    bool has_read_kernel;
    FunctionTable kernel;
    Arena arena;
} MappedFiles;

MappedFiles mapped_files_open(const Loading *loading, const DataHeader *header);
/* Takes a record of the type MMAP or MMAP2. */
void mapped_files_add(MappedFiles *files, const DataHeader *header, const PerfRecord *record);
/* These append a frame as perf script spells it: "symbol (image)". */
void mapped_files_spell(MappedFiles *files, uint32_t mapping, uint64_t address, Text *out);
void mapped_files_spell_kernel(MappedFiles *files, uint64_t address, Text *out);
void mapped_files_free(MappedFiles *files);
