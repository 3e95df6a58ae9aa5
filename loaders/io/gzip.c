#include "loaders/io/source.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    Source *packed;
    z_stream stream;
    bool between_members;
} GzipReader;

static size_t fill(Source *source, uint8_t *into, size_t room)
{
    GzipReader *gzip = source->context;
    z_stream *stream = &gzip->stream;
    stream->next_out = into;
    stream->avail_out = (uInt)room;
    while (stream->avail_out == room) {
        Slice packed = source_peek(gzip->packed, gzip->between_members ? 2 : 1);
        if (gzip->between_members && !slice_starts(packed, "\x1f\x8b") &&
            gzip->packed->state != SOURCE_FAILED) {
            source->state = SOURCE_ENDED;
            return 0;
        }
        stream->next_in = (const Bytef *)packed.data;
        stream->avail_in = (uInt)packed.len;
        int result = inflate(stream, Z_NO_FLUSH);
        source_skip(gzip->packed, packed.len - stream->avail_in);
        gzip->between_members = result == Z_STREAM_END;
        if (result == Z_STREAM_END) {
            inflateReset(stream);
        } else if (result == Z_BUF_ERROR) {
            return source_stop_with(source, gzip->packed, "gzip");
        } else if (result != Z_OK) {
            source_stop(source, SOURCE_CUT, "the gzip data is damaged (%s)",
                        stream->msg ? stream->msg : "no cause given");
            break;
        }
    }
    return room - stream->avail_out;
}

static void close_gzip(Source *source)
{
    GzipReader *gzip = source->context;
    inflateEnd(&gzip->stream);
    free(gzip);
}

Source gzip_source(Source *packed)
{
    enum { GZIP_WRAPPER = 16 };
    GzipReader *gzip = xcalloc(1, sizeof *gzip);
    gzip->packed = packed;
    if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        alloc_fail();
    return (Source){.fill = fill, .close = close_gzip, .context = gzip};
}
