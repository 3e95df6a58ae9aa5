#include "model/cse/listing_loops.h"

#include "model/core/map.h"
#include "model/cse/listing.h"

enum { MOST_BLOCKS = 4000 };

/* From one label to the next. */
typedef struct {
    size_t first_line;
    IdList successors, predecessors;
    unsigned loops;
} ListedBlock;

typedef ARRAY(ListedBlock) ListedBlocks;

static void link_blocks(ListedBlocks *blocks, uint32_t from, uint32_t to)
{
    if (to >= blocks->count)
        return;
    ARRAY_PUSH(blocks->items[from].successors, to);
    ARRAY_PUSH(blocks->items[to].predecessors, from);
}

static bool falls_through(Slice instruction)
{
    static const char *const ends[] = {"jmp", "tail.jmp", "ret", "int3", "b", "br", "brk"};
    Slice mnemonic = slice_take_until(&instruction, " ");
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (slice_is(mnemonic, ends[i]))
            return false;
    return true;
}

static ListedBlocks read_blocks(const Slices *lines)
{
    ListedBlocks blocks = {0};
    Map by_label = {0};
    for (size_t i = 0; i < lines->count; i++) {
        Slice line = lines->items[i];
        if (listing_is_instruction(line))
            continue;
        map_put(&by_label, map_hash_bytes(line.data, line.len - 1, 0), (uint32_t)blocks.count);
        ARRAY_PUSH(blocks, (ListedBlock){.first_line = i});
    }
    for (uint32_t block = 0; block < blocks.count; block++) {
        bool goes_on = true;
        for (size_t i = blocks.items[block].first_line + 1;
             i < lines->count && listing_is_instruction(lines->items[i]); i++) {
            Slice line = slice_trim(lines->items[i]);
            Slice target = slice_from(line, slice_find_last(line, ' ') + 1);
            link_blocks(&blocks, block,
                        map_get(&by_label, map_hash_bytes(target.data, target.len, 0)));
            goes_on &= falls_through(line);
        }
        link_blocks(&blocks, block, goes_on ? block + 1 : NO_ID);
    }
    map_free(&by_label);
    return blocks;
}

/* Marks what the start leads to, or with `backwards` what leads to it, without passing a mark. */
static void mark(const ListedBlocks *blocks, uint32_t start, bool backwards, bool *marks)
{
    IdList waiting = {0};
    ARRAY_PUSH(waiting, start);
    while (waiting.count) {
        uint32_t at = waiting.items[--waiting.count];
        const IdList *next =
            backwards ? &blocks->items[at].predecessors : &blocks->items[at].successors;
        for (size_t i = 0; !marks[at] && i < next->count; i++)
            ARRAY_PUSH(waiting, next->items[i]);
        marks[at] = true;
    }
    ARRAY_FREE(waiting);
}

/* A block heads a loop if some block leads to it that can be reached only through it. */
static void count_loop_of(ListedBlocks *blocks, uint32_t head, const bool *reached)
{
    bool *bypassing = xcalloc(blocks->count, sizeof *bypassing);
    bool *within = xcalloc(blocks->count, sizeof *within);
    const IdList *entries = &blocks->items[head].predecessors;
    bool is_loop = false;
    bypassing[head] = within[head] = true;
    mark(blocks, 0, false, bypassing);
    for (size_t i = 0; i < entries->count; i++) {
        uint32_t from = entries->items[i];
        if (reached[from] && (from == head || !bypassing[from])) {
            is_loop = true;
            mark(blocks, from, true, within);
        }
    }
    for (size_t i = 0; is_loop && i < blocks->count; i++)
        blocks->items[i].loops += within[i] && reached[i];
    free(bypassing);
    free(within);
}

unsigned *listing_loops_count(const Slices *lines)
{
    unsigned *loops = xcalloc(lines->count + 1, sizeof *loops);
    ListedBlocks blocks = read_blocks(lines);
    bool *reached = xcalloc(blocks.count + 1, sizeof *reached);
    if (blocks.count)
        mark(&blocks, 0, false, reached);
    for (uint32_t head = 0; blocks.count <= MOST_BLOCKS && head < blocks.count; head++)
        count_loop_of(&blocks, head, reached);
    for (size_t block = 0; block < blocks.count; block++) {
        size_t end = block + 1 < blocks.count ? blocks.items[block + 1].first_line : lines->count;
        for (size_t i = blocks.items[block].first_line; i < end; i++)
            loops[i] = blocks.items[block].loops;
        ARRAY_FREE(blocks.items[block].successors);
        ARRAY_FREE(blocks.items[block].predecessors);
    }
    ARRAY_FREE(blocks);
    free(reached);
    return loops;
}
