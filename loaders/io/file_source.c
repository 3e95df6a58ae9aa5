/* A file or a pipe as a source. A long file is read on a second thread. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loaders/io/read_ahead.h"
#include "loaders/io/source.h"
#include "model/core/poison.h"

/* A piece has room before its bytes for what is left of the one before, and so becomes the
 * source's buffer without being copied. */
enum { PIECE_SIZE = 512 * 1024, HEADROOM = 128 * 1024, READ_ALONE = 4 << 20 };

typedef struct {
    int fd;
    bool regular;
    uint64_t done, total;
    const char *path;
    const Progress *progress;
    ReadAhead *ahead;
    uint64_t ahead_from;
    size_t pieces_left;
    Text spare;
} FileReader;

static bool go_on(const FileReader *file)
{
    const Progress *progress = file->progress;
    return !progress || progress->report(progress->context, file->path, file->done, file->total);
}

static bool read_piece(const void *context, size_t number, Text *piece, Text *scratch)
{
    const FileReader *file = context;
    piece->len = 0;
    char *room = text_room(piece, HEADROOM + PIECE_SIZE);
    piece->len = HEADROOM + PIECE_SIZE;
    return pread(file->fd, room + HEADROOM, PIECE_SIZE,
                 (off_t)(file->ahead_from + (uint64_t)number * PIECE_SIZE)) == PIECE_SIZE;
}

/* Anything out of the ordinary ends the reading ahead, and is left for fill_from_file to meet. */
static bool advance_by_piece(Source *source)
{
    FileReader *file = source->context;
    if (!file->ahead_from && file->done >= READ_ALONE && file->total > file->done) {
        file->ahead_from = file->done;
        file->pieces_left = (size_t)((file->total - file->done) / PIECE_SIZE);
        file->ahead = read_ahead_start(read_piece, file, file->pieces_left, true);
    }
    size_t left = source->end - source->start;
    if (file->pieces_left && left <= HEADROOM) {
        if (!go_on(file)) {
            source_stop(source, SOURCE_FAILED, "loading was cancelled");
            return true;
        }
        Text *piece = &file->spare;
        if (read_ahead_take(file->ahead, piece)) {
            Text old = {.data = (char *)source->buffer, .capacity = source->capacity};
            memcpy(piece->data + HEADROOM - left, old.data + source->start, left);
            UNPOISON(old.data, old.capacity);
            source->buffer = (uint8_t *)piece->data;
            source->capacity = piece->capacity;
            source->start = HEADROOM - left;
            source->end = HEADROOM + PIECE_SIZE;
            *piece = old;
            file->done += PIECE_SIZE;
            file->pieces_left--;
            return true;
        }
    }
    read_ahead_stop(file->ahead);
    file->ahead = NULL;
    file->pieces_left = 0;
    return false;
}

static size_t fill_from_file(Source *source, uint8_t *into, size_t room)
{
    FileReader *file = source->context;
    ssize_t got = 0;
    do {
        if (!go_on(file))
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
    FileReader *file = source->context;
    read_ahead_stop(file->ahead);
    text_free(&file->spare);
    free(file);
}

Source source_from_fd(int fd, const char *path, const Progress *progress)
{
    struct stat status;
    FileReader *file = xcalloc(1, sizeof *file);
    *file = (FileReader){.fd = fd, .path = path, .progress = progress};
    file->regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    file->total = file->regular ? (uint64_t)status.st_size : 0;
    return (Source){
        .fill = fill_from_file, .advance = advance_by_piece, .close = close_file, .context = file};
}
