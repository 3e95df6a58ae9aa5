#include "lab/bundle/extract.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/bundle/layout.h"
#include "loaders/io/spool.h"
#include "loaders/io/unpack.h"

#define LZ4_MAGIC "\x04\x22\x4d\x18"
#define GET_A_COPY "; get a fresh copy"

enum { TAR_BLOCK = 512, CHUNK = 64 * 1024 };

typedef struct {
    Source tar_bytes;
    size_t lent;
    struct archive *tar;
    const char *folder;
    Arena *arena;
} Extraction;

bool bundle_recognise(Source *source)
{
    if (!slice_starts(source_peek(source, TAR_BLOCK), LZ4_MAGIC))
        return false;
    Source tar = lz4_source(source);
    Slice name = source_peek(&tar, TAR_BLOCK);
    bool ours = slice_starts(name, BUNDLE_FOLDER) || slice_starts(name, "./" BUNDLE_FOLDER);
    source_close(&tar);
    return ours;
}

static la_ssize_t lend_bytes(struct archive *tar, void *context, const void **bytes)
{
    Extraction *extraction = context;
    source_skip(&extraction->tar_bytes, extraction->lent);
    Slice next = source_peek(&extraction->tar_bytes, 1);
    extraction->lent = next.len;
    *bytes = next.data;
    return (la_ssize_t)next.len;
}

static bool fail_as_damaged(const Extraction *extraction, Error *error)
{
    const Source *bytes = &extraction->tar_bytes;
    const char *reason = archive_error_string(extraction->tar);
    if (bytes->state == SOURCE_FAILED)
        return error_set(error, "%s", bytes->error.message);
    return error_set(error, "the bundle is damaged: %.800s" GET_A_COPY,
                     bytes->state == SOURCE_CUT ? bytes->error.message
                     : reason                   ? reason
                                                : "it ends early");
}

static bool stays_inside(const char *path)
{
    for (Slice rest = slice_of(path);; rest = slice_from(rest, slice_find(rest, "/") + 1)) {
        Slice step = slice_until(rest, slice_find(rest, "/"));
        if (!step.len || slice_is(step, ".") || slice_is(step, ".."))
            return false;
        if (step.len == rest.len)
            return true;
    }
}

static int create_member(const Extraction *extraction, const char *member)
{
    char *path = arena_printf(extraction->arena, "%s/%s", extraction->folder, member);
    for (char *slash = path + strlen(extraction->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    return open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
}

static bool copy_member(Extraction *extraction, Extracted *member, Error *error)
{
    int fd = create_member(extraction, member->path);
    if (fd < 0 && errno == EEXIST)
        return error_set(error, "the member %.800s is there twice" GET_A_COPY, member->path);
    SHA2_CTX hash;
    SHA256Init(&hash);
    char bytes[CHUNK];
    la_ssize_t got = 0;
    bool ok = fd >= 0;
    while (ok && (got = archive_read_data(extraction->tar, bytes, sizeof bytes)) > 0) {
        SHA256Update(&hash, (const uint8_t *)bytes, (size_t)got);
        ok = spool_write_all(fd, (Slice){bytes, (size_t)got});
    }
    if (!ok)
        error_set(error, "cannot unpack %.600s: %s; set TMPDIR to a folder with room", member->path,
                  strerror(errno));
    SHA256End(&hash, member->sha256);
    if (fd >= 0)
        close(fd);
    return ok && (got == 0 || fail_as_damaged(extraction, error));
}

static bool extract_entry(Extraction *extraction, struct archive_entry *entry,
                          ExtractedList *members, Error *error)
{
    const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return true;
    name += slice_starts(slice_of(name), "./") ? 2 : 0;
    if (!slice_starts(slice_of(name), BUNDLE_FOLDER) || !stays_inside(name))
        return error_set(error, "%.800s is %s", name,
                         members->count ? "an extra member, outside " BUNDLE_FOLDER GET_A_COPY
                                        : "outside " BUNDLE_FOLDER ", so the bundle was altered");
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
        archive_entry_sparse_count(entry))
        return error_set(error, "the member %.800s is not a plain file" GET_A_COPY, name);
    if (members->count == MOST_MEMBERS)
        return error_set(error, "more than %d members, which is the limit", MOST_MEMBERS);
    Extracted member = {.path = arena_strdup(extraction->arena, name + strlen(BUNDLE_FOLDER))};
    if (!copy_member(extraction, &member, error))
        return false;
    ARRAY_PUSH(*members, member);
    return true;
}

/* Only padding may follow, and the last checksum comes after that. */
static bool check_end(Extraction *extraction, Error *error)
{
    Source *source = &extraction->tar_bytes;
    uint64_t end = (uint64_t)archive_filter_bytes(extraction->tar, -1);
    source_skip(source, (size_t)MIN(end - source->offset, extraction->lent));
    for (Slice rest; (rest = source_peek(source, 1)).len; source_skip(source, rest.len))
        for (size_t i = 0; i < rest.len; i++)
            if (rest.data[i])
                return error_set(error, "extra data follows the last member" GET_A_COPY);
    return source->state == SOURCE_ENDED || fail_as_damaged(extraction, error);
}

bool bundle_extract(Source *source, const char *folder, ExtractedList *members, Arena *arena,
                    Error *error)
{
    Slice head = source_peek(source, TAR_BLOCK);
    if (source->state == SOURCE_FAILED)
        return error_set(error, "%s", source->error.message);
    if (!slice_starts(head, LZ4_MAGIC))
        return error_set(error, "is neither a study nor a bundle; `man 5 clrlens-formats` "
                                "describes both");
    Extraction extraction = {lz4_source(source), 0, archive_read_new(), folder, arena};
    if (!extraction.tar)
        alloc_fail();
    archive_read_support_format_tar(extraction.tar);
    int result = archive_read_open(extraction.tar, &extraction, NULL, lend_bytes, NULL);
    bool ok = true;
    struct archive_entry *entry = NULL;
    while (ok && result == ARCHIVE_OK &&
           (result = archive_read_next_header(extraction.tar, &entry)) == ARCHIVE_OK)
        ok = extract_entry(&extraction, entry, members, error);
    ok = ok && (result == ARCHIVE_EOF ? check_end(&extraction, error)
                                      : fail_as_damaged(&extraction, error));
    archive_read_free(extraction.tar);
    source_close(&extraction.tar_bytes);
    return ok;
}
