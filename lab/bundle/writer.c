#include "lab/bundle/writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <lz4frame.h>
#include <sha2.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lab/bundle/layout.h"
#include "lab/files/new_file.h"
#include "loaders/io/source.h"
#include "loaders/io/unpack.h"

enum { CHUNK = 256 * 1024 };

/* A changed byte may unpack to the same data, so the packed blocks have checksums too. */
static const LZ4F_preferences_t packing = {
    .frameInfo = {.blockSizeID = LZ4F_max256KB,
                  .blockMode = LZ4F_blockIndependent,
                  .contentChecksumFlag = LZ4F_contentChecksumEnabled,
                  .blockChecksumFlag = LZ4F_blockChecksumEnabled}};

struct BundleWriter {
    NewFile file;
    const Progress *progress;
    struct archive *tar;
    LZ4F_cctx *lz4;
    char *packed;
    size_t packed_room;
    cJSON *members;
    size_t member_count;
    Error error; /* of the first write that failed */
    bool failed;
};

/* `size` is what the LZ4 call returned. */
static bool flush_packed(BundleWriter *writer, size_t size)
{
    if (!writer->failed && LZ4F_isError(size))
        error_set(&writer->error, "cannot compress: %s", LZ4F_getErrorName(size));
    writer->failed = writer->failed || LZ4F_isError(size) ||
                     !new_file_write(&writer->file, (Slice){writer->packed, size}, &writer->error);
    return !writer->failed;
}

static la_ssize_t pack(struct archive *tar, void *context, const void *bytes, size_t len)
{
    BundleWriter *writer = context;
    len = MIN(len, (size_t)CHUNK);
    /* After a failure the rest is dropped, so that libarchive can close in order. */
    if (!writer->failed)
        flush_packed(writer, LZ4F_compressUpdate(writer->lz4, writer->packed, writer->packed_room,
                                                 bytes, len, NULL));
    return (la_ssize_t)len;
}

static bool check(BundleWriter *writer, bool tar_is_ok, Error *error)
{
    if (!writer->failed && !tar_is_ok)
        error_set(&writer->error, "%s: cannot write: %s", writer->file.path,
                  archive_error_string(writer->tar));
    writer->failed |= !tar_is_ok;
    if (writer->failed)
        *error = writer->error;
    return !writer->failed;
}

BundleWriter *bundle_create(const char *path, const Progress *progress, Error *error)
{
    NewFile file;
    if (!new_file_open(&file, path, (NewFileRules){.is_private = true, .is_durable = true}, error))
        return NULL;
    BundleWriter *writer = xcalloc(1, sizeof *writer);
    *writer = (BundleWriter){file, progress, archive_write_new(), .members = cJSON_CreateArray(),
                             .packed_room = LZ4F_compressBound(CHUNK, &packing)};
    writer->packed = xmalloc(writer->packed_room, 1);
    if (!writer->tar || !writer->members ||
        LZ4F_isError(LZ4F_createCompressionContext(&writer->lz4, LZ4F_VERSION)))
        alloc_fail();
    flush_packed(writer,
                 LZ4F_compressBegin(writer->lz4, writer->packed, writer->packed_room, &packing));
    /* GNU's format keeps a long name as its bytes, whatever the locale. */
    if (check(writer,
              archive_write_set_format_gnutar(writer->tar) == ARCHIVE_OK &&
                  archive_write_open(writer->tar, writer, NULL, pack, NULL) == ARCHIVE_OK,
              error))
        return writer;
    bundle_free(writer);
    return NULL;
}

void bundle_free(BundleWriter *writer)
{
    writer->failed = true;
    archive_write_free(writer->tar);
    LZ4F_freeCompressionContext(writer->lz4);
    cJSON_Delete(writer->members);
    new_file_close(&writer->file);
    free(writer->packed);
    free(writer);
}

/* No owner, date or permission of the file goes in. */
static bool write_header(BundleWriter *writer, const char *member, uint64_t size, Error *error)
{
    if (++writer->member_count > MOST_MEMBERS)
        return error_set(error, "more than %d members, which is the limit; name fewer files",
                         MOST_MEMBERS);
    Text name = {0};
    text_printf(&name, BUNDLE_FOLDER "%s", member);
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        alloc_fail();
    archive_entry_copy_pathname(entry, text_str(&name));
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)size);
    bool ok = archive_write_header(writer->tar, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    text_free(&name);
    return check(writer, ok, error);
}

/* Closes the source. */
static bool write_member(BundleWriter *writer, const char *member, Source source, uint64_t size,
                         char sha256[SHA256_TEXT_SIZE], Error *error)
{
    SHA2_CTX hash;
    SHA256Init(&hash);
    bool ok = write_header(writer, member, size, error);
    for (Slice bytes; ok && (bytes = source_peek(&source, 1)).len;
         source_skip(&source, bytes.len)) {
        SHA256Update(&hash, (const uint8_t *)bytes.data, bytes.len);
        ok = check(writer, archive_write_data(writer->tar, bytes.data, bytes.len) >= 0, error);
    }
    if (ok && source.state != SOURCE_ENDED)
        ok = error_set(error, "%.400s: %.600s", member, source.error.message);
    if (ok && source.offset != size)
        ok = error_set(error, "%s: changed while it was sealed; wait until it is finished", member);
    SHA256End(&hash, sha256);
    source_close(&source);
    return ok;
}

static bool add_listed(BundleWriter *writer, const char *member, Source source, uint64_t size,
                       Error *error)
{
    char sha256[SHA256_TEXT_SIZE];
    if (!write_member(writer, member, source, size, sha256, error))
        return false;
    cJSON *item = cJSON_CreateObject();
    if (!cJSON_AddStringToObject(item, "path", member) ||
        !cJSON_AddNumberToObject(item, "bytes", (double)size) ||
        !cJSON_AddStringToObject(item, "sha256", sha256))
        alloc_fail();
    cJSON_AddItemToArray(writer->members, item);
    return true;
}

bool bundle_add_bytes(BundleWriter *writer, const char *member, Slice bytes, Error *error)
{
    return add_listed(writer, member, source_from_bytes(bytes), bytes.len, error);
}

bool bundle_add_file(BundleWriter *writer, const char *member, int fd, Error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(error, "%s: is not a plain file; save it to one", member);
    return add_listed(writer, member, source_from_fd(fd, member, writer->progress),
                      (uint64_t)status.st_size, error);
}

static bool add_unlisted(BundleWriter *writer, const char *member, const char *text,
                         char sha256[SHA256_TEXT_SIZE], Error *error)
{
    Slice bytes = slice_of(text);
    return write_member(writer, member, source_from_bytes(bytes), bytes.len, sha256, error);
}

bool bundle_finish(BundleWriter *writer, cJSON *manifest, char digest[SHA256_TEXT_SIZE],
                   Error *error)
{
    cJSON_AddItemToObject(manifest, "members", writer->members);
    writer->members = NULL;
    char *text = cJSON_Print(manifest);
    if (!text)
        alloc_fail();
    bool ok = add_unlisted(writer, BUNDLE_MANIFEST, text, digest, error);
    cJSON_free(text);
    if (!ok)
        return false;
    char line[2 * SHA256_TEXT_SIZE];
    char unused[SHA256_TEXT_SIZE];
    snprintf(line, sizeof line, BUNDLE_DIGEST_LINE, digest);
    if (!add_unlisted(writer, BUNDLE_DIGEST, line, unused, error) ||
        !check(writer, archive_write_close(writer->tar) == ARCHIVE_OK, error))
        return false;
    flush_packed(writer, LZ4F_compressEnd(writer->lz4, writer->packed, writer->packed_room, NULL));
    return check(writer, true, error) && new_file_keep(&writer->file, error);
}
