#include "loaders/study/build_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loaders/io/cursor.h"
#include "loaders/io/source.h"
#include "loaders/native/pe.h"

/* Linkers put the notes in the first page, so that a core dump has them. */
enum { HEAD_BYTES = 64 * 1024, SEGMENT_OF_NOTES = 4, NOTE_OF_BUILD_ID = 3 };

static Slice id_among_notes(Cursor notes)
{
    while (cursor_left(&notes)) {
        uint64_t name_size = cursor_u32(&notes);
        uint64_t size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        Slice name = cursor_slice(&notes, (name_size + 3) / 4 * 4);
        Slice content = slice_until(cursor_slice(&notes, (size + 3) / 4 * 4), (size_t)size);
        if (type == NOTE_OF_BUILD_ID && name_size == 4 && slice_starts(name, "GNU"))
            return content;
    }
    return (Slice){"", 0};
}

/* Of a little-endian file, of 32 or 64 bits. */
static Slice elf_build_id(Slice head)
{
    Slice id = {"", 0};
    bool wide = slice_starts(head, "\177ELF\2\1");
    if (!wide && !slice_starts(head, "\177ELF\1\1"))
        return id;
    size_t word = wide ? 8 : 4;
    Cursor header = cursor_at(head, 24 + word);
    uint64_t table = cursor_uint(&header, word);
    cursor_take(&header, word + 6);
    uint64_t entry_size = cursor_u16(&header);
    uint64_t count = cursor_u16(&header);
    for (uint64_t i = 0; i < count && table < head.len && !id.len; i++) {
        Cursor entry = cursor_at(head, table + i * entry_size);
        uint32_t type = (uint32_t)cursor_uint(&entry, word);
        Cursor segment = cursor_at(head, cursor_uint(&entry, word));
        cursor_take(&entry, 2 * word);
        if (type == SEGMENT_OF_NOTES)
            id = id_among_notes(cursor_part(&segment, cursor_uint(&entry, word)));
    }
    return id;
}

static const char *hex_of(Slice bytes, Arena *arena)
{
    Text hex = {0};
    for (size_t i = 0; i < bytes.len; i++)
        text_printf(&hex, "%02x", (unsigned char)bytes.data[i]);
    const char *kept = hex.len ? arena_strdup(arena, text_str(&hex)) : NULL;
    text_free(&hex);
    return kept;
}

/* The GUID and age of its PDB. */
static const char *pe_build_id(const char *path, Arena *arena)
{
    OpenFile file = open_file_of(open(path, O_RDONLY | O_CLOEXEC));
    Pe pe = {0};
    Error unused;
    Text id = {0};
    if (file.fd >= 0 && pe_open(&pe, &file, &unused) && pe.pdb_path)
        pdb_identity_spell(&id, &pe.pdb);
    const char *kept = id.len ? arena_strdup(arena, text_str(&id)) : NULL;
    text_free(&id);
    pe_close(&pe);
    open_file_close(&file);
    return kept;
}

bool build_file_read(const char *path, const Progress *progress, StudyBuild *build, Arena *arena,
                     Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(
            error, "%s: a \"build\" is one file; name the binary that holds the function", path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "%s: cannot open: %s; check the path and its permissions", path,
                         strerror(errno));
    Source source = source_from_fd(fd, path, progress);
    Slice head = source_peek(&source, HEAD_BYTES);
    build->id = pe_is_native(head) ? pe_build_id(path, arena) : hex_of(elf_build_id(head), arena);
    SHA2_CTX hash;
    SHA256Init(&hash);
    for (Slice bytes; (bytes = source_peek(&source, 1)).len; source_skip(&source, bytes.len))
        SHA256Update(&hash, (const uint8_t *)bytes.data, bytes.len);
    SHA256End(&hash, build->sha256);
    bool ok = source.state == SOURCE_ENDED ||
              error_set(error, "%.400s: %.600s", path, source.error.message);
    source_close(&source);
    close(fd);
    return ok;
}
