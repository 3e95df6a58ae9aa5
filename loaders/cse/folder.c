#include "loaders/cse/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "loaders/io/line_reader.h"
#include "loaders/io/whole_file.h"

static bool read_listing(const CseResults *results, const CseBenchmark *benchmark, uint32_t index,
                         Text *out)
{
    Text path = {0};
    uint32_t original = benchmark->experiments.items[index].original;
    text_printf(&path, "%s/%s/%s.dasm", results->folder, benchmark->folder,
                cse_label(benchmark, original == NO_ID ? index : original).text);
    bool found = whole_file_read(text_str(&path), CSE_LARGEST_LISTING, out);
    text_free(&path);
    return found;
}

long cse_folder_holder(const char *folder)
{
    Text path = {0};
    text_printf(&path, "%s/" CSE_LOCK_FILE, folder);
    int fd = open(text_str(&path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    text_free(&path);
    if (fd < 0)
        return 0;
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return !held ? 0 : lock.l_pid > 0 ? lock.l_pid : -1;
}

void cse_folder_attach(CseResults *results, const char *journal_path)
{
    size_t slash = slice_find_last(slice_of(journal_path), '/');
    results->folder =
        journal_path[slash] ? arena_copy(&results->arena, journal_path, MAX(slash, 1)) : ".";
    results->read_listing = read_listing;
    results->live = cse_folder_holder(results->folder) != 0;
    results->paused =
        results->live &&
        access(arena_printf(&results->arena, "%s/" CSE_PAUSE_FILE, results->folder), F_OK) == 0;
}

const char *cse_folder_error(const char *folder, const char *benchmark_folder, Arena *arena)
{
    enum { LARGEST = 1024 * 1024, QUOTED = 900 };
    Text text = {0};
    const char *path = arena_printf(arena, "%s/%s/" CSE_ERROR_FILE, folder, benchmark_folder);
    const char *reason = NULL;
    if (whole_file_read(path, LARGEST, &text) || (errno != ENOENT && errno != ENOTDIR)) {
        LineReader lines = line_reader_of_bytes(text_slice(&text));
        Slice line;
        reason = line_reader_next_filled(&lines, &line)
                     ? arena_copy(arena, line.data, MIN(line.len, QUOTED))
                     : "its folder has an " CSE_ERROR_FILE;
        line_reader_free(&lines);
    }
    text_free(&text);
    return reason;
}
