#include "loaders/io/source.h"

#include <lz4frame.h>
#include <stdlib.h>

typedef struct {
    Source *packed;
    LZ4F_dctx *decoder;
    bool between_frames;
} Lz4Reader;

static size_t fill(Source *source, uint8_t *into, size_t room)
{
    Lz4Reader *lz4 = source->context;
    for (;;) {
        Slice packed = source_peek(lz4->packed, 1);
        if (!packed.len && lz4->between_frames && lz4->packed->state == SOURCE_ENDED) {
            source->state = SOURCE_ENDED;
            return 0;
        }
        size_t taken = packed.len;
        size_t made = room;
        size_t hint = LZ4F_decompress(lz4->decoder, into, &made, packed.data, &taken, NULL);
        if (LZ4F_isError(hint))
            return source_stop(source, SOURCE_CUT, "the lz4 data is damaged (%s)",
                               LZ4F_getErrorName(hint));
        source_skip(lz4->packed, taken);
        lz4->between_frames = hint == 0;
        if (made)
            return made;
        if (!packed.len)
            return source_stop_with(source, lz4->packed, "lz4");
    }
}

static void close_lz4(Source *source)
{
    Lz4Reader *lz4 = source->context;
    LZ4F_freeDecompressionContext(lz4->decoder);
    free(lz4);
}

Source lz4_source(Source *packed)
{
    Lz4Reader *lz4 = xcalloc(1, sizeof *lz4);
    lz4->packed = packed;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&lz4->decoder, LZ4F_VERSION)))
        alloc_fail();
    return (Source){.fill = fill, .close = close_lz4, .context = lz4};
}
