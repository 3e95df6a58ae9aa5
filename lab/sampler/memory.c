#include "lab/sampler/memory.h"

#include <unistd.h>

#include "model/core/array.h"

size_t memory_read(Memory *memory, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t within = (address + done) % MEMORY_PAGE;
        uint64_t page = address + done - within;
        size_t slot = page / MEMORY_PAGE % MEMORY_PAGES;
        if (!page || page > INT64_MAX)
            break;
        if (memory->held[slot] != page) {
            memory->held[slot] = 0;
            if (pread(memory->fd, memory->pages[slot], MEMORY_PAGE, (off_t)page) != MEMORY_PAGE)
                break;
            memory->held[slot] = page;
        }
        size_t part = MIN(size - done, MEMORY_PAGE - within);
        memcpy((char *)out + done, memory->pages[slot] + within, part);
        done += part;
    }
    return done;
}

void memory_forget(Memory *memory)
{
    memset(memory->held, 0, sizeof memory->held);
}

bool stack_memory_word(const StackMemory *stack, uint64_t address, uint64_t *word)
{
    if (stack->live)
        return memory_read(stack->live, address, word, sizeof *word) == sizeof *word;
    Slice rest = slice_from(stack->copy, address - stack->base);
    if (rest.len < sizeof *word)
        return false;
    memcpy(word, rest.data, sizeof *word);
    return true;
}
