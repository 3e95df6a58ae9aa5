#include "loaders/nettrace/reader.h"

#include "loaders/nettrace/blocks.h"

static const char *const block_names[] = {
    "end",   "header", "event",          "metadata", "sequence point",
    "stack", "thread", "thread removal", "label",    "unknown"};

void nettrace_reader_init(NettraceReader *reader, Trace *trace, NettraceSink sink)
{
    *reader = (NettraceReader){.trace = trace, .sink = sink, .wanted = 1};
    reader->stacks = (RawStacks){.bytes = names_new_by_hash(), .pointer_size = 8};
}

void nettrace_reader_free(NettraceReader *reader)
{
    arena_free(&reader->arena);
    ARRAY_FREE(reader->layouts);
    map_free(&reader->layout_by_id);
    map_free(&reader->thread_by_index);
    map_free(&reader->sequence_by_thread);
    names_free(reader->stacks.bytes);
    text_free(&reader->pending_bytes);
    ARRAY_FREE(reader->pending_stacks);
    map_free(&reader->scattered_stacks);
    ARRAY_FREE(reader->labels);
    map_free(&reader->labels_by_id);
    *reader = (NettraceReader){0};
}

static void stop(NettraceReader *reader, const char *problem)
{
    reader->state = READER_STOPPED;
    error_set(&reader->problem, "%s", problem);
}

static void read_magic(NettraceReader *reader, Cursor *input)
{
    bool named = slice_is(cursor_slice(input, 8), "Nettrace");
    uint32_t serializer_length = cursor_u32(input);
    reader->version = serializer_length ? 4 : cursor_u32(input);
    Slice rest = cursor_slice(input, serializer_length ? 20 : 4);
    if (input->failed)
        return;
    reader->state = READER_AT_HEADER;
    if (!named || (serializer_length && !slice_is(rest, "!FastSerialization.1"))) {
        stop(reader, "the signature is damaged");
    } else if (!serializer_length && reader->version != 6) {
        reader->state = READER_STOPPED;
        error_set(&reader->problem, "this is NetTrace version %u, and clrlens reads 4 to 6",
                  reader->version);
    }
}

static void read_block(NettraceReader *reader, Block *block)
{
    Cursor *body = &block->body;
    if ((block->kind == BLOCK_TRACE) != (reader->state == READER_AT_HEADER)) {
        stop(reader, block->kind == BLOCK_TRACE ? "a second header follows"
                                                : "the header block is missing");
        return;
    }
    reader->state = READER_IN_BODY;
    switch (block->kind) {
    case BLOCK_END:
        reader->state = READER_ENDED;
        break;
    case BLOCK_TRACE:
        blocks_read_trace(reader, body);
        break;
    case BLOCK_EVENTS:
        rows_read_events(reader, block);
        break;
    case BLOCK_METADATA:
        (reader->version == 6 ? blocks_read_metadata : rows_read_metadata)(reader, body);
        break;
    case BLOCK_SEQUENCE_POINT:
        blocks_read_sequence_point(reader, body);
        break;
    case BLOCK_STACKS:
        blocks_read_stacks(reader, body);
        break;
    case BLOCK_THREADS:
        blocks_read_threads(reader, body);
        break;
    case BLOCK_REMOVED_THREADS:
        blocks_read_removed_threads(reader, body);
        break;
    case BLOCK_LABELS:
        blocks_read_labels(reader, body);
        break;
    case BLOCK_UNKNOWN:
        break;
    }
    if (body->failed) {
        reader->state = READER_STOPPED;
        error_set(&reader->problem, "the %s block here is damaged", block_names[block->kind]);
    }
}

size_t nettrace_reader_feed(NettraceReader *reader, Slice bytes)
{
    size_t consumed = 0;
    while (reader->state < READER_ENDED) {
        Cursor input = cursor_on(bytes.data + consumed, bytes.len - consumed);
        reader->wanted = 0;
        if (reader->state == READER_AT_MAGIC) {
            read_magic(reader, &input);
        } else {
            Block block = nettrace_frame_block(reader->version, reader->offset, &input);
            reader->wanted = block.wanted;
            if (block.problem)
                stop(reader, block.problem);
            else if (!input.failed)
                read_block(reader, &block);
        }
        if (input.failed || reader->state == READER_STOPPED) {
            reader->wanted = MAX(reader->wanted, input.size + 1);
            break;
        }
        consumed += input.pos;
        reader->offset += input.pos;
    }
    return consumed;
}

void nettrace_reader_pull(NettraceReader *reader, Source *source, uint64_t limit)
{
    while (reader->state < READER_ENDED) {
        Slice bytes = slice_until(source_peek(source, reader->wanted),
                                  (size_t)MIN(limit - reader->offset, SIZE_MAX));
        if (bytes.len < reader->wanted)
            return;
        source_skip(source, nettrace_reader_feed(reader, bytes));
    }
}
