/* A stream of bytes with look-ahead: a file, a pipe, or the unpacked form of another source. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "model/core/error.h"
#include "model/core/progress.h"
#include "model/core/text.h"

typedef enum {
    SOURCE_OPEN,
    SOURCE_ENDED,
    SOURCE_CUT,    /* the packing ends early or is damaged: what came before it is usable */
    SOURCE_FAILED, /* a read error, a limit, or the user cancelled */
} SourceState;

typedef struct Source Source;

/* The most that a reader of packing holds without having skipped it. */
enum { SOURCE_MOST_LENT = 16 * 1024 };

/* All that has been unpacked from one file, at every level, to stop a compression bomb. */
typedef struct {
    const Source *file;
    uint64_t unpacked;
} Expansion;

/* Starts zeroed. Its holder frees the bytes. */
typedef struct {
    uint8_t *bytes;
    size_t capacity;
} SourceBuffer;

struct Source {
    /* Reads up to `room` bytes. When it returns 0 it has set the state. */
    size_t (*fill)(Source *self, uint8_t *into, size_t room);
    void (*close)(Source *self);
    void *context;
    Expansion *expansion; /* which its bytes count toward; may be NULL */
    bool is_json; /* which takes many times its size once it is read, so it is stopped sooner */

    SourceState state;
    Error error;     /* why it is cut or failed */
    uint64_t offset; /* of the next unread byte */
    uint8_t *buffer;
    size_t start, end, capacity;
};

/* Borrows `fd`, `path` and `progress` (which may be NULL). Reads a file from its start. */
Source source_from_fd(int fd, const char *path, const Progress *progress);
Source source_from_bytes(Slice bytes); /* copies them */
/* Each borrows `packed`, which must outlive it. */
Source gzip_source(Source *packed);
Source lz4_source(Source *packed);
void source_close(Source *source);

/* All buffered bytes: at least `wanted` unless the source ends first. Valid until the next peek. */
Slice source_peek(Source *source, size_t wanted);
void source_skip(Source *source, size_t count); /* bytes that were peeked */
/* Skips peeked bytes, and keeps them valid by trading the source's buffer for `held`. */
Slice source_trade(Source *source, size_t count, SourceBuffer *held);
/* The rest at once, valid until the source is used again. */
bool source_take_all(Source *source, int most_mib, Slice *bytes, Error *error);
void source_abandon(Source *source); /* ends it here, for a reader that has the bytes otherwise */
void source_drain(Source *source);   /* reads to the end, so that checksums are checked */

/* For a fill function: sets the state and its reason, and returns 0. */
PRINTF_LIKE(3, 4) size_t source_stop(Source *source, SourceState state, const char *format, ...);
/* For a fill function whose packed bytes ran out too early. */
size_t source_stop_with(Source *source, const Source *packed, const char *packing);
