#include "loaders/io/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>

#include "model/core/array.h"

typedef struct {
    MemberVisitor visit;
    void *context;
    Error *cut, *error;
    uint32_t visited;
    Expansion expansion;
} UnpackWalk;

typedef struct {
    struct archive *archive;
    Source *packed;
    size_t lent; /* bytes that libarchive may still be looking at */
    Slice block; /* unpacked, and not yet handed on */
} ArchiveReader;

static bool walk_source(UnpackWalk *walk, Source *source, const char *name, int depth);

static bool visit_member(UnpackWalk *walk, Member member)
{
    if (walk->visited == MOST_MEMBERS)
        return error_set(
            walk->error,
            "more than %d archive members, which is the limit; unpack it and name the files",
            MOST_MEMBERS);
    member.ordinal = walk->visited++;
    return walk->visit(walk->context, &member, walk->error);
}

static la_ssize_t lend_bytes(struct archive *archive, void *context, const void **bytes)
{
    ArchiveReader *reader = context;
    source_skip(reader->packed, reader->lent);
    Slice next = source_peek(reader->packed, 1);
    reader->lent = next.len;
    *bytes = next.data;
    if (next.len || reader->packed->state == SOURCE_ENDED)
        return (la_ssize_t)next.len;
    archive_set_error(archive, EIO, "%s", reader->packed->error.message);
    return -1;
}

static const char *archive_reason(struct archive *archive)
{
    const char *reason = archive_error_string(archive);
    return reason ? reason : "it ends early";
}

/* Block by block, since libarchive's own buffering drops what it holds when it meets a cut. */
static size_t fill_from_member(Source *source, uint8_t *into, size_t room)
{
    ArchiveReader *reader = source->context;
    while (!reader->block.len) {
        const void *bytes = NULL;
        la_int64_t offset = 0;
        int result = archive_read_data_block(reader->archive, &bytes, &reader->block.len, &offset);
        reader->block.data = bytes;
        if (result == ARCHIVE_EOF) {
            source->state = SOURCE_ENDED;
            return 0;
        }
        if (reader->packed->state == SOURCE_FAILED)
            return source_stop_with(source, reader->packed, "archive");
        if (result != ARCHIVE_OK)
            return source_stop(source, SOURCE_CUT, "the archive cannot be unpacked further (%s)",
                               archive_reason(reader->archive));
        if (reader->block.len && (uint64_t)offset != source->offset + (source->end - source->start))
            return source_stop(source, SOURCE_CUT, "the member is stored sparse");
    }
    size_t count = MIN(room, reader->block.len);
    memcpy(into, reader->block.data, count);
    reader->block = slice_from(reader->block, count);
    return count;
}

static const char *link_of(struct archive_entry *entry)
{
    return archive_entry_hardlink(entry) ? archive_entry_hardlink(entry)
                                         : archive_entry_symlink(entry);
}

static bool walk_member(UnpackWalk *walk, ArchiveReader *reader, struct archive_entry *entry,
                        const char *outer_name, int depth)
{
    const char *path = archive_entry_pathname_utf8(entry);
    if (!path)
        path = archive_entry_pathname(entry);
    Text name = {0};
    text_printf(&name, "%s%s%s", outer_name ? outer_name : "", outer_name ? ":" : "",
                path ? path : "unnamed");
    reader->block.len = 0;
    Source member = {.fill = fill_from_member, .context = reader, .expansion = &walk->expansion};
    const char *link = link_of(entry);
    bool ok =
        link ? visit_member(walk, (Member){&member, text_str(&name), .packed = true, .link = link})
             : walk_source(walk, &member, text_str(&name), depth + 1);
    source_close(&member);
    text_free(&name);
    return ok;
}

/* Nothing else shows that a tar was cut between two members. */
static bool lacks_end_mark(struct archive *archive)
{
    return (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           archive_filter_bytes(archive, 0) == archive_read_header_position(archive);
}

static bool walk_archive(UnpackWalk *walk, Source *packed, const char *name, int depth)
{
    ArchiveReader reader = {.archive = archive_read_new(), .packed = packed};
    if (!reader.archive)
        alloc_fail();
    archive_read_support_format_zip_streamable(reader.archive);
    archive_read_support_format_tar(reader.archive);
    uint32_t visited_before = walk->visited;
    bool ok = true;
    int result = archive_read_open(reader.archive, &reader, NULL, lend_bytes, NULL);
    while (ok && (result == ARCHIVE_OK || result == ARCHIVE_WARN)) {
        struct archive_entry *entry = NULL;
        result = archive_read_next_header(reader.archive, &entry);
        if ((result == ARCHIVE_OK || result == ARCHIVE_WARN) &&
            (archive_entry_filetype(entry) == AE_IFREG || link_of(entry)))
            ok = walk_member(walk, &reader, entry, name, depth);
    }
    if (ok && (result != ARCHIVE_EOF || (depth == 0 && lacks_end_mark(reader.archive)))) {
        ok = walk->visited > visited_before && packed->state != SOURCE_FAILED;
        error_set(ok ? walk->cut : walk->error,
                  "the archive is cut or damaged (%s); copy or pack it again",
                  result == ARCHIVE_EOF ? "its end mark is missing"
                                        : archive_reason(reader.archive));
    }
    archive_read_free(reader.archive);
    if (!ok || result != ARCHIVE_EOF || depth == 0)
        return ok;
    /* Tar has no checksum of its members, and that of its packing comes after its end. */
    source_drain(packed);
    return packed->state == SOURCE_ENDED ||
           error_set(walk->error, "%.900s%s", packed->error.message,
                     packed->state == SOURCE_CUT ? "; copy or pack it again" : "");
}

static bool is_archive(Slice head)
{
    enum { TAR_MAGIC_AT = 257 };
    return slice_starts(head, "PK\3\4") || slice_starts(head, "PK\5\6") ||
           (slice_starts(slice_from(head, TAR_MAGIC_AT), "ustar") &&
            memchr(head.data, 0, TAR_MAGIC_AT));
}

static bool walk_source(UnpackWalk *walk, Source *source, const char *name, int depth)
{
    enum { TAR_BLOCK = 512 };
    Slice head = source_peek(source, TAR_BLOCK);
    bool gzip = slice_starts(head, "\x1f\x8b");
    bool lz4 = slice_starts(head, "\x04\x22\x4d\x18");
    if (!gzip && !lz4 && !is_archive(head))
        return visit_member(walk, (Member){source, name, .packed = depth > 0});
    if (depth == DEEPEST_PACKING)
        return error_set(walk->error,
                         "packed more than %d levels deep, which is the limit; unpack it first",
                         DEEPEST_PACKING);
    if (!gzip && !lz4)
        return walk_archive(walk, source, name, depth);
    Source unpacked = gzip ? gzip_source(source) : lz4_source(source);
    unpacked.expansion = &walk->expansion;
    bool ok = walk_source(walk, &unpacked, name, depth + 1);
    source_close(&unpacked);
    return ok;
}

bool unpack_walk(Source *source, MemberVisitor visit, void *context, Error *cut, Error *error)
{
    UnpackWalk walk = {
        .visit = visit, .context = context, .cut = cut, .error = error, .expansion.file = source};
    return walk_source(&walk, source, NULL, 0);
}
