#include "loaders/io/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/core/array.h"
#include "model/core/poison.h"

/* Small enough to stay in the processor's cache between the read and the decoding. */
enum { READ_SIZE = 256 * 1024 };

enum { FREELY_UNPACKED_MIB = 256, FREELY_UNPACKED_JSON_MIB = 8, MOST_EXPANSION = 500 };

static void count_unpacked(Source *source, size_t count)
{
    Expansion *expansion = source->expansion;
    const Source *file = expansion->file;
    expansion->unpacked += count;
    int free_mib = source->is_json ? FREELY_UNPACKED_JSON_MIB : FREELY_UNPACKED_MIB;
    if (expansion->unpacked > (uint64_t)free_mib << 20 &&
        expansion->unpacked / MOST_EXPANSION >
            file->offset + (source->is_json ? SOURCE_MOST_LENT : file->end - file->start))
        source_stop(source, SOURCE_FAILED,
                    "it unpacks to more than %d MiB and %d times its size, which is the limit; if "
                    "that is as it should be, unpack it first",
                    free_mib, MOST_EXPANSION);
}

Slice source_peek(Source *source, size_t wanted)
{
    while (source->end - source->start < wanted && source->state == SOURCE_OPEN) {
        if (source->start) {
            memmove(source->buffer, source->buffer + source->start, source->end - source->start);
            source->end -= source->start;
            source->start = 0;
        }
        /* The buffer follows the bytes that arrive, never a length that a file claims. */
        source->buffer = array_grown(source->buffer, &source->capacity, source->end + READ_SIZE, 1);
        UNPOISON(source->buffer + source->end, READ_SIZE);
        size_t count = source->fill(source, source->buffer + source->end, READ_SIZE);
        source->end += count;
        if (source->expansion)
            count_unpacked(source, count);
        POISON(source->buffer + source->end, source->capacity - source->end);
    }
    if (!source->buffer)
        return (Slice){"", 0};
    return (Slice){(const char *)source->buffer + source->start, source->end - source->start};
}

void source_skip(Source *source, size_t count)
{
    source->start += count;
    source->offset += count;
}

Slice source_trade(Source *source, size_t count, SourceBuffer *held)
{
    Slice taken = {(const char *)source->buffer + source->start, count};
    SourceBuffer given = *held;
    size_t rest = source->end - source->start - count;
    given.bytes = array_grown(given.bytes, &given.capacity, rest + 1, 1);
    UNPOISON(given.bytes, rest);
    memcpy(given.bytes, taken.data + count, rest);
    *held = (SourceBuffer){source->buffer, source->capacity};
    source->buffer = given.bytes;
    source->capacity = given.capacity;
    source->start = 0;
    source->end = rest;
    source->offset += count;
    return taken;
}

bool source_take_all(Source *source, int most_mib, Slice *bytes, Error *error)
{
    size_t most = (size_t)most_mib << 20;
    *bytes = source_peek(source, most + 1);
    source_skip(source, bytes->len);
    if (source->state == SOURCE_FAILED || source->state == SOURCE_CUT)
        return error_set(error, "%s", source->error.message);
    return bytes->len <= most ||
           error_set(error, "larger than %d MiB, which is the limit for its format; record less",
                     most_mib);
}

void source_drain(Source *source)
{
    for (Slice rest = source_peek(source, 1); rest.len; rest = source_peek(source, 1))
        source_skip(source, rest.len);
}

void source_abandon(Source *source)
{
    source_skip(source, source->end - source->start);
    if (source->state == SOURCE_OPEN)
        source->state = SOURCE_ENDED;
}

void source_close(Source *source)
{
    if (source->close)
        source->close(source);
    free(source->buffer);
    *source = (Source){0};
}

size_t source_stop(Source *source, SourceState state, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(source->error.message, sizeof source->error.message, format, args);
    va_end(args);
    source->state = state;
    return 0;
}

size_t source_stop_with(Source *source, const Source *packed, const char *packing)
{
    if (packed->state == SOURCE_ENDED)
        return source_stop(source, SOURCE_CUT, "the %s data ends early", packing);
    return source_stop(source, packed->state, "%s", packed->error.message);
}

typedef struct {
    int fd;
    bool regular;
    uint64_t done, total;
    const char *path;
    const Progress *progress;
} FileReader;

static size_t fill_from_file(Source *source, uint8_t *into, size_t room)
{
    FileReader *file = source->context;
    const Progress *progress = file->progress;
    ssize_t got = 0;
    do {
        if (progress && !progress->report(progress->context, file->path, file->done, file->total))
            return source_stop(source, SOURCE_FAILED, "loading was cancelled");
        got = file->regular ? pread(file->fd, into, room, (off_t)file->done)
                            : read(file->fd, into, room);
    } while (got < 0 && errno == EINTR);
    if (got < 0)
        return source_stop(source, SOURCE_FAILED, "byte %llu: cannot read: %s",
                           (unsigned long long)file->done, strerror(errno));
    if (got == 0)
        source->state = SOURCE_ENDED;
    file->done += (uint64_t)got;
    return (size_t)got;
}

static void close_file(Source *source)
{
    free(source->context);
}

Source source_from_fd(int fd, const char *path, const Progress *progress)
{
    struct stat status;
    FileReader *file = xcalloc(1, sizeof *file);
    *file = (FileReader){.fd = fd, .path = path, .progress = progress};
    file->regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    file->total = file->regular ? (uint64_t)status.st_size : 0;
    return (Source){.fill = fill_from_file, .close = close_file, .context = file};
}

Source source_from_bytes(Slice bytes)
{
    return (Source){.state = SOURCE_ENDED,
                    .buffer = memcpy(xmalloc(bytes.len + 1, 1), bytes.data, bytes.len),
                    .end = bytes.len,
                    .capacity = bytes.len + 1};
}
