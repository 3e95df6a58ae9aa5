/* An executable or a shared library, through elfutils. Addresses are the file's own. */
#pragma once

#include <elfutils/libdw.h>

#include "loaders/elf/function_table.h"

typedef struct ElfFile ElfFile;

/* Each gives NULL for what is not ELF. */
ElfFile *elf_file_open(const char *path);
ElfFile *elf_file_of_bytes(Slice bytes); /* copies them */
ElfFile *elf_file_of_descriptor(int fd); /* borrows it, and maps nothing */
void elf_file_close(ElfFile *file);      /* accepts NULL */

Elf *elf_file_handle(const ElfFile *file);
bool elf_file_has_code_from(const ElfFile *file, uint64_t offset);
/* What to add to the file's addresses, given that its code from `offset` on lies at `start`. */
uint64_t elf_file_bias(const ElfFile *file, uint64_t start, uint64_t offset);
/* In hex; empty when it has none. */
const char *elf_file_build_id(const ElfFile *file);
/* How to find the caller at an address, from .eh_frame; or NULL. The caller frees it. */
Dwarf_Frame *elf_file_frame(ElfFile *file, uint64_t address);
bool elf_file_exports(const ElfFile *file, const char *symbol);
void elf_file_add_functions(const ElfFile *file, FunctionTable *table);
/* Its own symbols, and those of a debug file of the same build: beside `path`, or in
 * /usr/lib/debug. Both are looked for under `root`, which may be empty. */
void elf_file_read_functions(const ElfFile *file, const char *root, const char *path,
                             FunctionTable *table);
