#include "loaders/io/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>

#include "loaders/io/cursor.h"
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
    size_t lent;      /* bytes that libarchive may still be looking at */
    Slice block;      /* unpacked, and not yet handed on */
    const char *kind; /* "archive", or "xz data" */
} ArchiveReader;

/* Of one stream. gzip and lz4 have readers of their own, which keep every byte before a cut. */
typedef struct {
    const char *magic;
    size_t magic_len;
    Source (*open)(Source *packed);
    const char *kind;
    int (*support)(struct archive *archive);
} Compression;

static const Compression compressions[] = {
    {"\x1f\x8b", 2, .open = gzip_source},
    {"\x04\x22\x4d\x18", 4, .open = lz4_source},
    {"\x02\x21\x4c\x18", 4, .kind = "legacy lz4 data", archive_read_support_filter_lz4},
    {"\x28\xb5\x2f\xfd", 4, .kind = "zstd data", archive_read_support_filter_zstd},
    {"\3757zXZ", 6, .kind = "xz data", archive_read_support_filter_xz},
    {"BZh", 3, .kind = "bzip2 data", archive_read_support_filter_bzip2},
};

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
    Slice next = slice_until(source_peek(reader->packed, 1), SOURCE_MOST_LENT);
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
            return source_stop(source, SOURCE_CUT, "the %s cannot be unpacked further (%s)",
                               reader->kind, archive_reason(reader->archive));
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
    ArchiveReader reader = {.archive = archive_read_new(), .packed = packed, .kind = "archive"};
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

static const Compression *compression_of(Slice head)
{
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        const Compression *one = &compressions[i];
        /* Text can start with bzip2's letters, but not with the mark of its first block too. */
        if (slice_equal(slice_until(head, one->magic_len), (Slice){one->magic, one->magic_len}) &&
            (*one->magic != 'B' || slice_starts(slice_from(head, 4), "1AY&SY")))
            return one;
    }
    return NULL;
}

/* Without the library of a compression, libarchive would run a program, and warns of that. */
static Source open_filtered(ArchiveReader *reader, const Compression *compression)
{
    Source source = {.fill = fill_from_member, .context = reader};
    struct archive *archive = reader->archive = archive_read_new();
    struct archive_entry *entry = NULL;
    if (!archive)
        alloc_fail();
    reader->kind = compression->kind;
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    int result = ARCHIVE_FATAL;
    if (compression->support(archive) != ARCHIVE_OK)
        source_stop(&source, SOURCE_FAILED, "this libarchive cannot read %s; unpack it first",
                    reader->kind);
    else if (archive_read_open(archive, reader, NULL, lend_bytes, NULL) == ARCHIVE_OK &&
             (result = archive_read_next_header(archive, &entry)) == ARCHIVE_EOF)
        source.state = SOURCE_ENDED;
    else if (reader->packed->state == SOURCE_FAILED)
        source_stop_with(&source, reader->packed, "archive");
    else if (result != ARCHIVE_OK || archive_filter_count(archive) < 2)
        source_stop(&source, SOURCE_CUT, "the %s is cut or damaged (%s)", reader->kind,
                    archive_reason(archive));
    return source;
}

/* lz4 and zstd share these frames, so only what follows tells which it is. */
static bool pass_skippable_frames(Source *source)
{
    enum { SKIPPABLE_MAGIC = 0x184D2A50, HEADER_BYTES = 8 };
    for (bool passed = false;; passed = true) {
        Cursor header = cursor_at(source_peek(source, HEADER_BYTES), 0);
        if ((cursor_u32(&header) & ~0xFU) != SKIPPABLE_MAGIC)
            return passed;
        uint64_t left = HEADER_BYTES + (uint64_t)cursor_u32(&header);
        for (size_t len; left && (len = (size_t)MIN(source_peek(source, 1).len, left)); left -= len)
            source_skip(source, len);
    }
}

static bool walk_source(UnpackWalk *walk, Source *source, const char *name, int depth)
{
    enum { TAR_BLOCK = 512 };
    bool had_frames = pass_skippable_frames(source);
    Slice head = source_peek(source, TAR_BLOCK);
    const Compression *compression = compression_of(head);
    if (had_frames && !compression)
        return error_set(
            walk->error,
            "byte %llu: no lz4 or zstd data follows the skippable frame; copy or pack it again",
            (unsigned long long)source->offset);
    if (!compression && !is_archive(head))
        return visit_member(walk, (Member){source, name, .packed = depth > 0});
    if (depth == DEEPEST_PACKING)
        return error_set(walk->error,
                         "packed more than %d levels deep, which is the limit; unpack it first",
                         DEEPEST_PACKING);
    if (!compression)
        return walk_archive(walk, source, name, depth);
    ArchiveReader reader = {.packed = source};
    Source unpacked =
        compression->open ? compression->open(source) : open_filtered(&reader, compression);
    unpacked.expansion = &walk->expansion;
    bool ok = walk_source(walk, &unpacked, name, depth + 1);
    source_close(&unpacked);
    archive_read_free(reader.archive);
    return ok;
}

bool unpack_walk(Source *source, MemberVisitor visit, void *context, Error *cut, Error *error)
{
    UnpackWalk walk = {
        .visit = visit, .context = context, .cut = cut, .error = error, .expansion.file = source};
    return walk_source(&walk, source, NULL, 0);
}
