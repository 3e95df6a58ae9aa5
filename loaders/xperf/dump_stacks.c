#include "loaders/xperf/dump_stacks.h"

/* More pieces than this for one microsecond of one thread are not searched. */
enum { MOST_PIECES = 64 };

/* The key under which this time and thread are stored, or would be. */
static uint64_t key_of(const DumpStacks *stacks, int64_t time, uint64_t tid)
{
    for (uint64_t key = (uint64_t)time + tid * 0x9E3779B97F4A7C15U;; key++) {
        uint32_t index = map_get(&stacks->last_piece, key);
        if (index == NO_ID ||
            (stacks->pieces.items[index].time == time && stacks->pieces.items[index].tid == tid))
            return key;
    }
}

static StackId put_under(DumpStacks *stacks, Export *export, StackId callers, StackId inner)
{
    stacks->frames.count = 0;
    for (; inner != EMPTY_STACK; inner = export->text_stacks.nodes.items[inner].caller)
        ARRAY_PUSH(stacks->frames, export->text_stacks.nodes.items[inner].version);
    return export_text_stack(export, callers, &stacks->frames);
}

void dump_stacks_close(DumpStacks *stacks, Export *export)
{
    if (!stacks->frames.count)
        return;
    StackPiece piece = stacks->open;
    piece.text_stack = export_text_stack(export, EMPTY_STACK, &stacks->frames);
    uint64_t key = key_of(stacks, piece.time, piece.tid);
    piece.previous = map_get(&stacks->last_piece, key);
    if (stacks->open_continues && piece.previous != NO_ID) {
        StackPiece *inner = &stacks->pieces.items[piece.previous];
        inner->text_stack = put_under(stacks, export, piece.text_stack, inner->text_stack);
        inner->ends_in_kernel = piece.ends_in_kernel;
    } else {
        map_put(&stacks->last_piece, key, (uint32_t)stacks->pieces.count);
        ARRAY_PUSH(stacks->pieces, piece);
    }
    stacks->frames.count = 0;
}

void dump_stacks_add(DumpStacks *stacks, Export *export, const StackRow *row)
{
    if (row->time != stacks->open.time || row->tid != stacks->open.tid ||
        row->number < stacks->last_number || row->number <= 1)
        dump_stacks_close(stacks, export);
    if (!stacks->frames.count) {
        stacks->open = (StackPiece){.time = row->time,
                                    .tid = row->tid,
                                    .leaf_address = row->address,
                                    .starts_in_kernel = row->in_kernel};
        stacks->open_continues = row->number > 1;
    }
    stacks->open.ends_in_kernel = row->in_kernel;
    stacks->last_number = row->number;
    ARRAY_PUSH(stacks->frames, row->text);
}

static bool starts_at(const Export *export, const StackPiece *piece, const StackRow *row)
{
    return (row->address && piece->leaf_address == row->address) ||
           export->text_stacks.nodes.items[piece->text_stack].version == row->text;
}

StackId dump_stacks_find(DumpStacks *stacks, Export *export, const StackRow *row)
{
    /* Another event can have the same time, so the piece that starts where the sample does is
     * preferred, then one in the same half of the address space, then the first. */
    const StackPiece *inner = NULL;
    const StackPiece *user_half = NULL;
    int best = 0;
    uint32_t index = map_get(&stacks->last_piece, key_of(stacks, row->time, row->tid));
    for (int seen = 0; index != NO_ID && seen < MOST_PIECES; seen++) {
        const StackPiece *piece = &stacks->pieces.items[index];
        int fit = starts_at(export, piece, row) ? 2 : piece->starts_in_kernel == row->in_kernel;
        if (fit >= best) {
            best = fit;
            inner = piece;
        }
        user_half = piece->starts_in_kernel ? user_half : piece;
        index = piece->previous;
    }
    if (!inner)
        return EMPTY_STACK;
    StackId stack = inner->text_stack;
    if (inner->ends_in_kernel && user_half && user_half != inner)
        stack = put_under(stacks, export, user_half->text_stack, stack);
    return best == 2 ? stack : stacks_push(&export->text_stacks, stack, row->text);
}

void dump_stacks_free(DumpStacks *stacks)
{
    ARRAY_FREE(stacks->pieces);
    ARRAY_FREE(stacks->frames);
    map_free(&stacks->last_piece);
}
