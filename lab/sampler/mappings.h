/* Where a process has code, and what the files there call it. */
#pragma once

#include <sys/types.h>

#include "lab/sampler/journal.h"
#include "lab/sampler/memory.h"
#include "loaders/elf/elf_file.h"
#include "model/core/map.h"

typedef enum {
    MAPPING_MANAGED,
    MAPPING_RUNTIME,
    MAPPING_STARTS_THREADS, /* the program, the C library, and the runtime's host */
    MAPPING_LIBRARY,
} MappingRole;

typedef struct {
    uint64_t start, end, offset;
    const char *path; /* empty for code that was made at run time */
    ElfFile *elf;     /* NULL for managed code */
    uint64_t bias;
    MappingRole role;
    bool is_single_file; /* a program that has the runtime linked in */
    bool is_announced;
    Map used; /* the addresses that need a name */
} CodeMapping;

typedef struct {
    pid_t pid;
    uint32_t own_pid; /* as the process knows itself */
    Journal *journal;
    Memory *memory;
    int root; /* its file system, which stays open after it has gone */
    Arena arena;
    ARRAY(CodeMapping *) all;
    IdList current;         /* those of `all` that are mapped now, by address */
    uint64_t looks_paid_at; /* when the time that reading the list took is made up for */
    Map unplaced;           /* addresses in use that the list lacked when it was last read */
    Map kernel_addresses;
    unsigned made_up_frames; /* a bit for each that is in use */
    uint64_t symbol_count;
} Mappings;

void mappings_open(Mappings *mappings, pid_t pid, uint32_t own_pid, Journal *journal,
                   Memory *memory);
/* NULL when there is no code at that address, as far as we have seen. */
CodeMapping *mappings_find(const Mappings *mappings, uint64_t address);
/* Reads the list again, unless that would take too much of our time. */
bool mappings_refresh(Mappings *mappings);
/* Notes that a stack of that time holds the address. */
void mappings_use(Mappings *mappings, uint64_t address, uint64_t time);
void mappings_use_kernel(Mappings *mappings, uint64_t address, uint64_t time);
/* The address of a frame that says what the runtime's thread of that name is for; or 0. */
uint64_t mappings_thread_frame(Mappings *mappings, const char *thread_name, uint64_t time);
/* And of one that stands for all of the kernel, where that may not be sampled. */
uint64_t mappings_unseen_kernel_frame(Mappings *mappings, uint64_t time);
/* Writes the symbols of the addresses in use, and frees all. */
void mappings_close(Mappings *mappings);
