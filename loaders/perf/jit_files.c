#include "loaders/perf/jit_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "loaders/io/cursor.h"
#include "loaders/io/line_reader.h"
#include "loaders/io/scan.h"
#include "loaders/io/unpack.h"

typedef enum { JIT_MAP, JIT_DUMP, JIT_KIND_COUNT } JitKind;

static const char *const spellings[JIT_KIND_COUNT][2] = {{"perf-", ".map"}, {"jit-", ".dump"}};

enum {
    DUMP_MAGIC = 0x4A695444,
    DUMP_HEADER_BYTES = 40,
    RECORD_HEADER_BYTES = 16,
    CODE_LOAD = 0,
    LARGEST_RECORD = 1 << 28
};

/* Without times, a later entry takes an address from an earlier one, and a jitdump from a map. */
static int64_t untimed(const JitFiles *files, JitKind kind)
{
    return INT64_MIN / (kind == JIT_MAP ? 2 : 4) + (int64_t)files->code.count;
}

static void add_code(JitFiles *files, uint32_t pid, Slice name, uint64_t start, uint64_t size,
                     int64_t from)
{
    /* As perf script spells the frame. */
    Text text = {0};
    text_add_slice(&text, name);
    text_printf(&text, " (perf-%u.map)", pid);
    if (name.len && start + size > start)
        ARRAY_PUSH(files->code,
                   (CodeRange){pid, names_intern(files->texts, text_slice(&text)), start,
                               start + size, from, TIME_NEVER, .from_is_hint = true});
    files->lists_r2r_code |= slice_ends(name, "[PreJIT]");
    text_free(&text);
}

static void read_map(JitFiles *files, uint32_t pid, Source *source)
{
    LineReader lines = line_reader_open(source);
    for (Slice line; line_reader_next(&lines, &line) && !lines.unended;) {
        uint64_t start = 0;
        uint64_t size = 0;
        if (scan_hex(scan_word(&line), &start) && scan_hex(scan_word(&line), &size))
            add_code(files, pid, slice_trim(line), start, size, untimed(files, JIT_MAP));
    }
    line_reader_free(&lines);
}

/* Its pids are those inside a container, so the name's is used. */
static void read_dump(JitFiles *files, uint32_t pid, Source *source)
{
    Cursor header = cursor_at(source_peek(source, DUMP_HEADER_BYTES), 0);
    bool is_dump = cursor_u32(&header) == DUMP_MAGIC;
    cursor_u32(&header); /* version */
    size_t size = cursor_u32(&header);
    cursor_take(&header, 3 * 4 + 8); /* machine, padding, pid, time */
    bool has_own_clock = cursor_u64(&header) & 1;
    while (is_dump && size >= RECORD_HEADER_BYTES && size <= LARGEST_RECORD &&
           source_peek(source, size).len >= size) {
        source_skip(source, size);
        Cursor start = cursor_at(source_peek(source, RECORD_HEADER_BYTES), 0);
        uint32_t type = cursor_u32(&start);
        size = cursor_u32(&start);
        int64_t time = (int64_t)(cursor_u64(&start) & INT64_MAX);
        if (type != CODE_LOAD || size > LARGEST_RECORD)
            continue;
        Cursor load = cursor_at(slice_until(source_peek(source, size), size),
                                RECORD_HEADER_BYTES + 2 * 4 + 8);
        uint64_t address = cursor_u64(&load);
        uint64_t bytes = cursor_u64(&load);
        cursor_u64(&load); /* index */
        Slice name = cursor_utf8(&load);
        add_code(files, pid, name, address, bytes,
                 files->times_agree && !has_own_clock ? time : untimed(files, JIT_DUMP));
    }
}

/* Whether the name is that of a file which is still wanted. */
static bool is_wanted(const JitFiles *files, const char *path, uint32_t *pid, JitKind *kind)
{
    for (*kind = JIT_MAP; *kind < JIT_KIND_COUNT; ++*kind) {
        Slice name = slice_file_name(slice_of(path));
        uint64_t number = 0;
        if (slice_take_prefix(&name, spellings[*kind][0]) &&
            slice_ends(name, spellings[*kind][1]) &&
            scan_whole(slice_until(name, name.len - strlen(spellings[*kind][1])), &number)) {
            *pid = (uint32_t)number;
            return map_get(&files->wanted, number) != NO_ID &&
                   map_get(&files->found, map_pair(*pid, *kind)) == NO_ID;
        }
    }
    return false;
}

static bool read_member(void *context, const Member *member, Error *error)
{
    JitFiles *files = context;
    uint32_t pid = 0;
    JitKind kind = JIT_MAP;
    if (member->name && is_wanted(files, member->name, &pid, &kind)) {
        map_put(&files->found, map_pair(pid, kind), 0);
        (kind == JIT_MAP ? read_map : read_dump)(files, pid, member->source);
    }
    return true;
}

void jit_files_try(JitFiles *files, const char *path)
{
    struct stat status;
    bool is_file = is_wanted(files, path, &(uint32_t){0}, &(JitKind){JIT_MAP}) &&
                   stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_file ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return;
    Source source = source_from_fd(fd, path, NULL);
    read_member(files, &(Member){.source = &source, .name = path}, NULL);
    source_close(&source);
    close(fd);
}

static void search_archive(JitFiles *files, const Loading *loading)
{
    Error unused;
    Origin whole = *loading->origin;
    whole.packed = false;
    int fd = loading->input->member ? origin_open(&whole, &unused) : -1;
    if (fd < 0)
        return;
    Source source = source_from_fd(fd, whole.path, loading->progress);
    unpack_walk(&source, read_member, files, &unused, &unused);
    source_close(&source);
    close(fd);
}

static void search_folder(JitFiles *files, Slice folder)
{
    Text path = {0};
    for (size_t i = 0; i < files->wanted.capacity; i++) {
        for (JitKind kind = JIT_MAP; files->wanted.slots[i].used && kind < JIT_KIND_COUNT; kind++) {
            text_clear(&path);
            text_add_slice(&path, folder);
            text_separate(&path, "/");
            text_printf(&path, "%s%llu%s", spellings[kind][0],
                        (unsigned long long)files->wanted.slots[i].key, spellings[kind][1]);
            jit_files_try(files, text_str(&path));
        }
    }
    text_free(&path);
}

void jit_files_find(JitFiles *files, const Loading *loading, bool is_of_this_machine)
{
    Slice path = slice_of(loading->origin->path);
    search_archive(files, loading);
    if (!slice_is(path, "-"))
        search_folder(files, slice_until(path, path.len - slice_file_name(path).len));
    for (size_t i = 0; i < loading->symbol_places.count; i++)
        search_folder(files, slice_of(loading->symbol_places.paths[i]));
    if (is_of_this_machine)
        search_folder(files, slice_of("/tmp"));
}

void jit_files_free(JitFiles *files)
{
    ARRAY_FREE(files->code);
    map_free(&files->wanted);
    map_free(&files->found);
}
