#include "lab/sampler/code_copies.h"

#include <unistd.h>

enum {
    INNER_FRAMES = 4, /* the managed frames of a sample that count */
    FEWEST_SAMPLES = 2,
    SMALLEST_SHARE = 2000, /* one in so many samples */
    GROWTH = 4,            /* of a page's samples, at which it is copied again */
    NEIGHBOURS = 4,        /* pages on each side, since a method's bounds are not known yet */
    LONGEST_CALL = 12,
    LONGEST_STUB = 24,
    MOST_STUBS = 4,
    TARGETS_LAST_NS = 100000000,
};

static bool peek(const Mappings *mappings, uint64_t address, void *out, size_t size)
{
    return address <= INT64_MAX &&
           pread(mappings->memory->fd, out, size, (off_t)address) == (ssize_t)size;
}

static uint64_t word_at(Memory *cells, uint64_t address)
{
    uint64_t word = 0;
    return memory_read(cells, address, &word, sizeof word) == sizeof word ? word : 0;
}

/* What an instruction that ends in a 32-bit displacement refers to. */
static uint64_t relative(const uint8_t *end, uint64_t end_address)
{
    int32_t displacement = 0;
    memcpy(&displacement, end - sizeof displacement, sizeof displacement);
    return end_address + (uint64_t)(int64_t)displacement;
}

static bool is_managed(const Mappings *mappings, uint64_t address)
{
    const CodeMapping *mapping = mappings_find(mappings, address);
    return mapping && mapping->role == MAPPING_MANAGED;
}

/* Where the x64 stub at this address goes: itself when there is none, and 0 when it asks the
 * runtime to compile its method. */
static uint64_t after_stub(Memory *cells, const Mappings *mappings, uint64_t address)
{
    static const struct {
        const char *start;
        size_t jump; /* where its jmp [rip + n] is */
    } stubs[] = {
        {"\xFF\x25", 0},      /* a method's entry point */
        {"\x4C\x8B\x15", 7},  /* the same, passing the method */
        {"\x48\x8B\x05", 12}, /* counts calls */
    };
    uint8_t code[LONGEST_STUB];
    if (!is_managed(mappings, address) ||
        memory_read(cells, address, code, sizeof code) != sizeof code)
        return address;
    Slice bytes = {(const char *)code, sizeof code};
    for (size_t i = 0; i < COUNT_OF(stubs); i++) {
        size_t end = stubs[i].jump + 6;
        bool counts = slice_starts(slice_from(bytes, 7), "\x66\xFF\x08");
        if (slice_starts(bytes, stubs[i].start) && counts == (stubs[i].jump == 12) &&
            slice_starts(slice_from(bytes, stubs[i].jump), "\xFF\x25")) {
            uint64_t next = word_at(cells, relative(code + end, address + end));
            return stubs[i].jump == 7 && !is_managed(mappings, next) ? 0 : next;
        }
    }
    uint64_t far = address; /* mov rax, n; jmp rax */
    if (slice_starts(bytes, "\x48\xB8") && slice_starts(slice_from(bytes, 10), "\xFF\xE0"))
        memcpy(&far, code + 2, sizeof far);
    return far;
}

/* `operand` is the target, or a cell that holds it. 0 when it leads to no code. */
static uint64_t target_of(CodeCopies *copies, const Mappings *mappings, uint64_t operand,
                          bool is_cell)
{
    if (!is_cell && !mappings_find(mappings, operand))
        return 0;
    uint32_t *known = map_slot(&copies->target_by_operand, operand);
    if (*known != NO_ID)
        return copies->targets.items[*known];
    uint64_t target = is_cell ? word_at(&copies->cells, operand) : operand;
    for (int left = MOST_STUBS; left > 0; left--) {
        uint64_t next = after_stub(&copies->cells, mappings, target);
        if (next == target)
            break;
        target = next;
    }
    *known = (uint32_t)copies->targets.count;
    ARRAY_PUSH(copies->targets, mappings_find(mappings, target) ? target : 0);
    return ARRAY_LAST(copies->targets);
}

/* Every run of bytes that looks like a call is taken: the reader asks only about real ones. */
static void add_calls(CodeCopies *copies, const Mappings *mappings, uint64_t page,
                      const uint8_t *code, uint64_t time)
{
    if (time > copies->targets_until) {
        map_free(&copies->target_by_operand);
        copies->targets.count = 0;
        copies->cells.fd = mappings->memory->fd;
        memory_forget(&copies->cells);
        copies->targets_until = time + TARGETS_LAST_NS;
    }
    for (size_t at = 0; at < MEMORY_PAGE; at++) {
        const uint8_t *first = code + at;
        uint64_t operand = 0;
        size_t length = 0;
        bool is_cell = first[0] == 0xFF && (first[1] == 0x15 || first[1] == 0x25);
        if (is_cell || first[0] == 0xE8 || first[0] == 0xE9) {
            length = is_cell ? 6 : 5;
            operand = relative(first + length, page + at + length);
        } else if (first[0] == 0x48 && first[1] == 0xB8 && first[10] == 0xFF &&
                   ((first[11] & 0x3F) == 0x10 || (first[11] & 0x3F) == 0x20)) {
            length = LONGEST_CALL; /* mov rax, n; then a call or a jump to rax or [rax] */
            is_cell = first[11] < 0xC0;
            memcpy(&operand, first + 2, sizeof operand);
        }
        uint64_t target = length ? target_of(copies, mappings, operand, is_cell) : 0;
        if (target) {
            journal_number(mappings->journal, at + length);
            journal_number(mappings->journal, target);
        }
    }
}

static CopiedPage *page_at(CodeCopies *copies, uint64_t address)
{
    uint32_t *id = map_slot(&copies->page_by_address, address);
    if (*id == NO_ID) {
        *id = (uint32_t)copies->pages.count;
        ARRAY_PUSH(copies->pages, (CopiedPage){0});
    }
    return &copies->pages.items[*id];
}

/* False when the journal has it as it is. `afresh` looks up its calls again, some of which were
 * first made since. */
static bool copy_page(CodeCopies *copies, const Mappings *mappings, uint64_t address, bool afresh)
{
    uint8_t code[MEMORY_PAGE + LONGEST_CALL] = {0};
    uint64_t time = clock_ns();
    if (!is_managed(mappings, address) || !peek(mappings, address, code, MEMORY_PAGE))
        return false;
    uint64_t hash = map_hash_bytes(code, MEMORY_PAGE, 0) | 1;
    CopiedPage *page = page_at(copies, address);
    if (hash == page->hash && !afresh)
        return false;
    page->hash = hash;
    peek(mappings, address + MEMORY_PAGE, code + MEMORY_PAGE, LONGEST_CALL);
    journal_number(mappings->journal, address);
    journal_string(mappings->journal, (Slice){(const char *)code, MEMORY_PAGE});
#ifdef __x86_64__
    add_calls(copies, mappings, address, code, time);
#endif
    journal_add(mappings->journal, ENTRY_CODE_PAGE, 0, time, (Slice){0});
    return true;
}

/* A sample in a new part of a page may be in a method that was compiled since the copy. */
static void add_frame(CodeCopies *copies, const Mappings *mappings, uint64_t frame)
{
    uint64_t address = frame - frame % MEMORY_PAGE;
    uint64_t part = UINT64_C(1) << (frame % MEMORY_PAGE / 64);
    CopiedPage *page = page_at(copies, address);
    bool is_new = !(page->sampled_parts & part);
    page->sampled_parts |= part;
    page->samples++;
    bool is_hot =
        page->samples >= FEWEST_SAMPLES && page->samples * SMALLEST_SHARE >= copies->samples;
    bool is_due = is_hot && page->samples >= GROWTH * page->samples_at_copy;
    page->samples_at_copy = is_due ? page->samples : page->samples_at_copy;
    if ((is_due || (is_new && page->hash)) && copy_page(copies, mappings, address, is_due))
        for (int64_t step = -NEIGHBOURS; step <= NEIGHBOURS; step++)
            copy_page(copies, mappings, address + (uint64_t)(step * MEMORY_PAGE), false);
}

void code_copies_add_sample(CodeCopies *copies, const Mappings *mappings, const uint64_t *frames,
                            size_t count)
{
    copies->samples++;
    for (size_t i = 0, left = INNER_FRAMES; i < count && left; i++) {
        if (is_managed(mappings, frames[i])) {
            add_frame(copies, mappings, frames[i]);
            left--;
        }
    }
}

void code_copies_free(CodeCopies *copies)
{
    ARRAY_FREE(copies->pages);
    ARRAY_FREE(copies->targets);
    map_free(&copies->page_by_address);
    map_free(&copies->target_by_operand);
}
