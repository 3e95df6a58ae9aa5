#include "lab/sampler/memory.h"

#include <unistd.h>

#include "model/core/array.h"

/* NULL when it cannot be read. */
static const char *page_at(Memory *memory, uint64_t page)
{
    uint8_t *slot = &memory->slot_by_hash[page / MEMORY_PAGE % COUNT_OF(memory->slot_by_hash)];
    if (*slot < memory->count && memory->held[*slot] == page)
        return memory->pages[*slot];
    memory->count %= MEMORY_PAGES;
    if (!page || page > INT64_MAX ||
        pread(memory->fd, memory->pages[memory->count], MEMORY_PAGE, (off_t)page) != MEMORY_PAGE)
        return NULL;
    *slot = (uint8_t)memory->count++;
    memory->held[*slot] = page;
    return memory->pages[*slot];
}

size_t memory_read(Memory *memory, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t within = (address + done) % MEMORY_PAGE;
        const char *page = page_at(memory, address + done - within);
        if (!page)
            break;
        size_t part = MIN(size - done, MEMORY_PAGE - within);
        memcpy((char *)out + done, page + within, part);
        done += part;
    }
    return done;
}

void memory_forget(Memory *memory)
{
    memory->count = 0;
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
