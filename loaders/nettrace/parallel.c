/* Threads take turns to read a stretch of whole blocks, and each digests its own. The calling
 * thread alone gives them to the reader, in order, and digests too whenever it would have to wait.
 */
#include "loaders/nettrace/parallel.h"

#include "loaders/nettrace/blocks.h"
#include "model/core/threads.h"

/* A stretch fits a processor's cache. Past a few helpers, the calling thread sets the pace. */
enum { STRETCH_BYTES = 192 * 1024, STRETCH_COUNT = 8, MOST_HELPERS = 3 };

typedef struct {
    SourceBuffer buffer;
    Slice bytes;
    ARRAY(Block) event_blocks;
    Digest digest;
    bool is_ready;
} FileStretch;

typedef struct {
    Source *source; /* belongs to whoever has set `is_reading` */
    uint64_t offset, limit;
    unsigned version;
    uint64_t start_ticks;

    pthread_mutex_t lock; /* of all below, but for a stretch that a thread has taken */
    pthread_cond_t changed;
    bool is_reading, is_over;
    size_t read, used;
    SkippedIds skipped;
    FileStretch stretches[STRETCH_COUNT];
} Pipeline;

/* False once no block follows. What does follow is left for the reader to judge. */
static bool read_stretch(Pipeline *pipeline, FileStretch *stretch)
{
    Slice bytes = slice_until(source_peek(pipeline->source, STRETCH_BYTES),
                              (size_t)MIN(pipeline->limit - pipeline->offset, SIZE_MAX));
    size_t whole = 0;
    stretch->event_blocks.count = 0;
    for (;;) {
        Cursor input = cursor_on(bytes.data + whole, bytes.len - whole);
        Block block = nettrace_frame_block(pipeline->version, pipeline->offset + whole, &input);
        if (input.failed && !whole && !block.problem) {
            size_t had = bytes.len;
            bytes = slice_until(source_peek(pipeline->source, MAX(block.wanted, had + 1)),
                                (size_t)MIN(pipeline->limit - pipeline->offset, SIZE_MAX));
            if (bytes.len > had)
                continue;
        }
        if (input.failed || block.problem || block.kind == BLOCK_END)
            break;
        if (block.kind == BLOCK_EVENTS)
            ARRAY_PUSH(stretch->event_blocks, block);
        whole += input.pos;
    }
    stretch->bytes = whole ? source_trade(pipeline->source, whole, &stretch->buffer) : slice_of("");
    pipeline->offset += whole;
    return whole > 0;
}

/* With the lock held. False when there is nothing to do now. */
static bool prepare_next(Pipeline *pipeline)
{
    if (pipeline->is_reading || pipeline->is_over ||
        pipeline->read - pipeline->used == STRETCH_COUNT)
        return false;
    FileStretch *stretch = &pipeline->stretches[pipeline->read++ % STRETCH_COUNT];
    pipeline->is_reading = true;
    pthread_mutex_unlock(&pipeline->lock);
    bool goes_on = read_stretch(pipeline, stretch);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_reading = false;
    pipeline->is_over |= !goes_on;
    const SkippedIds skipped = pipeline->skipped;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);

    Digest *digest = &stretch->digest;
    digest->blocks.count = digest->rows.count = digest->runs.count = digest->skipped.count = 0;
    digest->next_block = 0;
    for (size_t i = 0; i < stretch->event_blocks.count; i++)
        rows_digest(&stretch->event_blocks.items[i], pipeline->version, pipeline->start_ticks,
                    &skipped, digest);

    pthread_mutex_lock(&pipeline->lock);
    stretch->is_ready = true;
    pthread_cond_broadcast(&pipeline->changed);
    return true;
}

static void *help(void *context)
{
    Pipeline *pipeline = context;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->is_over)
        if (!prepare_next(pipeline))
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

static void feed_in_order(Pipeline *pipeline, NettraceReader *reader)
{
    pthread_mutex_lock(&pipeline->lock);
    while (reader->state == READER_IN_BODY &&
           !(pipeline->is_over && pipeline->used == pipeline->read)) {
        FileStretch *stretch = &pipeline->stretches[pipeline->used % STRETCH_COUNT];
        if (!stretch->is_ready) {
            if (!prepare_next(pipeline))
                pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            continue;
        }
        pthread_mutex_unlock(&pipeline->lock);
        reader->digest = &stretch->digest;
        nettrace_reader_feed(reader, stretch->bytes);
        reader->digest = NULL;
        pthread_mutex_lock(&pipeline->lock);
        stretch->is_ready = false;
        pipeline->used++;
        pipeline->skipped = reader->skipped;
        pthread_cond_broadcast(&pipeline->changed);
    }
    pipeline->is_over = true;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
}

static void pull_blocks(NettraceReader *reader, Source *source, uint64_t limit, size_t helpers)
{
    Pipeline pipeline = {source,
                         reader->offset,
                         limit,
                         reader->version,
                         reader->start_ticks,
                         PTHREAD_MUTEX_INITIALIZER,
                         PTHREAD_COND_INITIALIZER,
                         .skipped = reader->skipped};
    pthread_t threads[MOST_HELPERS];
    size_t started = 0;
    while (started < helpers && threads_start(&threads[started], help, &pipeline))
        started++;
    feed_in_order(&pipeline, reader);
    while (started)
        pthread_join(threads[--started], NULL);
    for (FileStretch *stretch = pipeline.stretches; stretch < pipeline.stretches + STRETCH_COUNT;
         stretch++) {
        free(stretch->buffer.bytes);
        ARRAY_FREE(stretch->event_blocks);
        ARRAY_FREE(stretch->digest.blocks);
        ARRAY_FREE(stretch->digest.rows);
        ARRAY_FREE(stretch->digest.runs);
        ARRAY_FREE(stretch->digest.skipped);
    }
    pthread_cond_destroy(&pipeline.changed);
    pthread_mutex_destroy(&pipeline.lock);
}

void nettrace_pull_in_parallel(NettraceReader *reader, Source *source, uint64_t limit)
{
    enum { HEAD_BYTES = 64 * 1024 }; /* a small file is over by then */
    size_t helpers = MIN(threads_usable() - 1, (size_t)MOST_HELPERS);
    nettrace_reader_pull(reader, source, MIN(limit, (uint64_t)HEAD_BYTES));
    if (helpers && reader->state == READER_IN_BODY)
        pull_blocks(reader, source, limit, helpers);
    nettrace_reader_pull(reader, source, limit);
}
