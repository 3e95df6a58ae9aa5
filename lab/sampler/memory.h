/* Reads another process's memory, a page at a time. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

enum { MEMORY_PAGE = 4096, MEMORY_PAGES = 256 };

typedef struct {
    int fd;                      /* of /proc/PID/mem; without it, every read fails */
    size_t count;                /* pages are used in order, so that few are ever touched */
    uint64_t held[MEMORY_PAGES]; /* the address of each */
    uint8_t slot_by_hash[4096];  /* a guess, which `held` confirms */
    char pages[MEMORY_PAGES][MEMORY_PAGE];
} Memory;

/* Returns how many bytes could be read. They may be as old as the last memory_forget. */
size_t memory_read(Memory *memory, uint64_t address, void *out, size_t size);
void memory_forget(Memory *memory);

/* A thread's stack: as the kernel copied it, or the memory itself while the thread stands still. */
typedef struct {
    Memory *live;
    uint64_t base; /* the address of the copy */
    Slice copy;
} StackMemory;

bool stack_memory_word(const StackMemory *stack, uint64_t address, uint64_t *word);
