/* Where each block starts and ends. */
#include "loaders/nettrace/blocks.h"

static void take_body(Block *block, Cursor *input, size_t size)
{
    if (!input->failed)
        block->wanted = input->pos + size;
    block->body = cursor_part(input, size);
}

static Block frame_v6(Cursor *input)
{
    uint32_t header = cursor_u32(input);
    Block block = {.kind = (BlockKind)MIN(header >> 24, (uint32_t)BLOCK_UNKNOWN)};
    take_body(&block, input, header & 0xFFFFFF);
    return block;
}

static BlockKind kind_named(Slice name)
{
    static const char *const names[] = {[BLOCK_TRACE] = "Trace",
                                        [BLOCK_EVENTS] = "EventBlock",
                                        [BLOCK_METADATA] = "MetadataBlock",
                                        [BLOCK_SEQUENCE_POINT] = "SPBlock",
                                        [BLOCK_STACKS] = "StackBlock"};
    for (BlockKind kind = BLOCK_TRACE; kind < COUNT_OF(names); kind++)
        if (slice_is(name, names[kind]))
            return kind;
    return BLOCK_UNKNOWN;
}

static Block frame_v4(uint64_t offset, Cursor *input)
{
    enum {
        TAG_NULL = 1,
        TAG_BEGIN = 5,
        TAG_END = 6,
        LONGEST_TYPE_NAME = 64,
        TRACE_BODY = 48,
        NEWEST_VERSION = 5
    };
    Block block = {.kind = BLOCK_END};
    uint8_t tag = cursor_u8(input);
    if (tag == TAG_NULL)
        return block;
    bool framed = tag == TAG_BEGIN && cursor_u8(input) == TAG_BEGIN && cursor_u8(input) == TAG_NULL;
    cursor_take(input, framed ? 4 : 0); /* the writer's version */
    uint32_t oldest_reader = framed ? cursor_u32(input) : 0;
    uint32_t name_length = framed ? cursor_u32(input) : 0;
    framed = framed && name_length <= LONGEST_TYPE_NAME;
    if (framed) {
        block.kind = kind_named(cursor_slice(input, name_length));
        framed = cursor_u8(input) == TAG_END;
    }
    if (framed) {
        size_t size = block.kind == BLOCK_TRACE ? TRACE_BODY : cursor_u32(input);
        if (size > LARGEST_BLOCK) {
            block.problem = "a block claims more than the limit of 256 MiB";
            return block;
        }
        if (block.kind != BLOCK_TRACE)
            cursor_take(input, -(offset + input->pos) & 3);
        take_body(&block, input, size);
        framed = cursor_u8(input) == TAG_END;
    }
    if (!framed && !input->failed)
        block.problem = "the block here is damaged or incomplete";
    else if (oldest_reader > NEWEST_VERSION && !input->failed)
        block.problem = "a block needs a newer reader than this one";
    return block;
}

Block nettrace_frame_block(unsigned version, uint64_t offset, Cursor *input)
{
    Block block = version == 6 ? frame_v6(input) : frame_v4(offset, input);
    block.offset = block.body.data ? offset + (uint64_t)(block.body.data - input->data) : 0;
    return block;
}
