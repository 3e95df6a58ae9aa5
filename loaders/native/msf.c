#include "loaders/native/msf.h"

#include "model/core/array.h"

enum { FIELDS_AT = 32, BLOCK_MAP_AT = 52, SMALLEST_BLOCK = 512, LARGEST_BLOCK = 65536 };
#define ABSENT_STREAM UINT32_MAX

static uint64_t blocks_for(const Msf *msf, uint64_t bytes)
{
    return (bytes + msf->block_size - 1) / msf->block_size;
}

static uint64_t block_at(Cursor blocks, uint64_t index)
{
    return u32_at(blocks, index * 4);
}

/* Blocks that follow each other in the file are read in one call. */
static bool read_blocks(const Msf *msf, Cursor blocks, uint64_t offset, uint64_t len, void *into)
{
    uint64_t size = msf->block_size;
    for (uint64_t done = 0; done < len;) {
        uint64_t index = (offset + done) / size;
        uint64_t within = (offset + done) % size;
        uint64_t first = block_at(blocks, index);
        uint64_t run = 1;
        while (run * size - within < len - done && block_at(blocks, index + run) == first + run)
            run++;
        uint64_t part = MIN(run * size - within, len - done);
        if (!open_file_read(msf->file, first * size + within, (char *)into + done, (size_t)part))
            return false;
        done += part;
    }
    return true;
}

static Cursor read_listed(Msf *msf, Cursor blocks, uint64_t len)
{
    if (len > msf->file->size || blocks_for(msf, len) * 4 > cursor_left(&blocks))
        return (Cursor){.failed = true};
    void *bytes = arena_alloc(&msf->arena, (size_t)len + 1);
    return read_blocks(msf, blocks, 0, len, bytes) ? cursor_on(bytes, (size_t)len)
                                                   : (Cursor){.failed = true};
}

static bool read_directory(Msf *msf, Cursor directory)
{
    uint32_t count = cursor_u32(&directory);
    Cursor sizes = cursor_part(&directory, (uint64_t)count * 4);
    if (sizes.failed)
        return false;
    msf->streams = xcalloc(count, sizeof *msf->streams);
    msf->stream_count = count;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = cursor_u32(&sizes);
        size = size == ABSENT_STREAM ? 0 : size;
        msf->streams[i] =
            (MsfStream){size, .blocks = cursor_part(&directory, blocks_for(msf, size) * 4)};
        total += size;
    }
    return !directory.failed && total <= msf->file->size;
}

bool msf_open(Msf *msf, const OpenFile *file, Error *error)
{
    *msf = (Msf){.file = file};
    Cursor head = open_file_part(file, 0, MIN(file->size, (uint64_t)SMALLEST_BLOCK), &msf->arena);
    Slice magic = cursor_slice(&head, MIN(cursor_left(&head), (size_t)FIELDS_AT));
    if (slice_starts(magic, MSFZ_START))
        return error_set(error, "it is compressed (MSFZ); " MSFZ_NEXT_STEP);
    if (!slice_starts(magic, MSF_MAGIC))
        return error_set(error, "byte 0: it has no PDB signature");
    uint32_t size = msf->block_size = cursor_u32(&head);
    cursor_u32(&head); /* the map of free blocks */
    uint64_t stated = (uint64_t)cursor_u32(&head) * size;
    uint32_t directory_bytes = cursor_u32(&head);
    if (head.failed || stated > file->size)
        return error_set(error, "it is cut short at byte %llu", (unsigned long long)file->size);
    if (size < SMALLEST_BLOCK || size > LARGEST_BLOCK || size & (size - 1))
        return error_set(error, "byte %d: %u is not a valid block size", FIELDS_AT, size);
    Cursor blocks =
        read_listed(msf, cursor_from(head, BLOCK_MAP_AT), blocks_for(msf, directory_bytes) * 4);
    return read_directory(msf, read_listed(msf, blocks, directory_bytes)) ||
           error_set(error, "its directory of streams is damaged");
}

void msf_close(Msf *msf)
{
    for (uint32_t i = 0; i < msf->stream_count; i++) {
        free(msf->streams[i].bytes);
        free(msf->streams[i].loaded);
    }
    free(msf->streams);
    arena_free(&msf->arena);
    *msf = (Msf){0};
}

uint32_t msf_size(const Msf *msf, uint32_t stream)
{
    return stream < msf->stream_count ? msf->streams[stream].size : 0;
}

static bool lies_within(const Msf *msf, uint32_t stream, uint64_t offset, uint64_t len)
{
    uint32_t size = msf_size(msf, stream);
    return size && offset <= size && len <= size - offset;
}

Cursor msf_view(Msf *msf, uint32_t stream, uint64_t offset, uint64_t len)
{
    if (!lies_within(msf, stream, offset, len))
        return (Cursor){.failed = true};
    MsfStream *known = &msf->streams[stream];
    if (!known->bytes) {
        known->bytes = xmalloc(known->size, 1);
        known->loaded = xcalloc((size_t)blocks_for(msf, known->size), sizeof *known->loaded);
    }
    uint64_t end = blocks_for(msf, offset + len);
    for (uint64_t first = offset / msf->block_size, last; first < end; first = last + 1) {
        for (last = first; last < end && !known->loaded[last];)
            last++;
        uint64_t from = first * msf->block_size;
        uint64_t to = MIN(last * msf->block_size, (uint64_t)known->size);
        if (to > from && !read_blocks(msf, known->blocks, from, to - from, known->bytes + from))
            return (Cursor){.failed = true};
        memset(known->loaded + first, true, (size_t)(last - first));
    }
    return cursor_on(known->bytes + offset, (size_t)len);
}

Cursor msf_whole(Msf *msf, uint32_t stream)
{
    return msf_view(msf, stream, 0, msf_size(msf, stream));
}

Cursor msf_copy(const Msf *msf, uint32_t stream, uint64_t offset, uint64_t len, Text *buffer)
{
    text_clear(buffer);
    if (!lies_within(msf, stream, offset, len))
        return (Cursor){.failed = true};
    char *into = text_room(buffer, (size_t)len);
    return read_blocks(msf, msf->streams[stream].blocks, offset, len, into)
               ? cursor_on(into, (size_t)len)
               : (Cursor){.failed = true};
}

Cursor msf_record(Msf *msf, uint32_t stream, uint64_t offset)
{
    return msf_view(msf, stream, offset, 2U + u16_at(msf_view(msf, stream, offset, 2), 0));
}
