#include "lab/files/output_guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loaders/foreign.h"
#include "loaders/io/unpack.h"
#include "loaders/native/symbols.h"

#define NEXT_STEP "; name another file after -o, or remove this one first"

enum { DEEPEST_FOLDER = 10 };

/* What a file holds. Both are NULL for text that is no evidence, such as a report of ours. */
typedef struct {
    const char *format; /* if clrlens can write the same */
    const char *description;
    Arena arena;
} Content;

static bool note_content(void *context, const Member *member, Error *error)
{
    Content *content = context;
    Slice head = slice_until(source_peek(member->source, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    const Format *format = format_recognise(head);
    const ForeignFile *foreign = format ? NULL : foreign_file_of(head);
    bool is_mibc = format && strcmp(format->name, "mibc") == 0;
    if (member->name && !is_mibc) {
        content->description = "an archive";
    } else if (format) {
        content->format = format->name;
        content->description =
            arena_printf(&content->arena, "a file of the format %s", format->name);
    } else if (foreign) {
        content->description = foreign->description;
    } else if (member->packed || memchr(head.data, 0, head.len)) {
        content->description = "a binary file";
    }
    return false;
}

static Content content_of(const char *path)
{
    Content content = {0};
    Error unused;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (Content){.description = "a file that cannot be read"};
    Source source = source_from_fd(fd, path, NULL);
    Slice head = source_peek(&source, 2);
    /* A zip that is damaged before its first member is not visited. */
    if (slice_starts(head, "PK\3\4"))
        content.description = "an archive";
    unpack_walk(&source, note_content, &content, &unused, &unused);
    source_close(&source);
    close(fd);
    return content;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* As loaders do, it follows a link to a file and not one to a folder. */
static bool folder_holds(int parent, const char *name, const struct stat *file, int depth)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (depth ? O_NOFOLLOW : 0));
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    bool found = false;
    for (const struct dirent *entry = NULL; folder && !found && (entry = readdir(folder));) {
        struct stat status;
        if (entry->d_name[0] != '.' && fstatat(fd, entry->d_name, &status, 0) == 0)
            found =
                is_same_file(&status, file) || (S_ISDIR(status.st_mode) && depth < DEEPEST_FOLDER &&
                                                folder_holds(fd, entry->d_name, file, depth + 1));
    }
    if (folder)
        closedir(folder);
    return found;
}

static bool check_inputs(const PlannedOutput *output, const struct stat *file, bool is_readable,
                         Error *error)
{
    for (size_t i = 0; i < output->inputs.count; i++) {
        const char *input = output->inputs.items[i];
        struct stat status;
        bool is_stdin = strcmp(input, "-") == 0;
        if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(input, &status)) != 0)
            continue;
        if (is_same_file(&status, file))
            return error_set(error,
                             "%.400s: is also an input (%.400s), and the output would destroy it; "
                             "name another file after -o",
                             output->path, is_stdin ? "standard input" : input);
        if (S_ISDIR(status.st_mode) && is_readable && folder_holds(AT_FDCWD, input, file, 0))
            return error_set(error,
                             "%.400s: is an input, in the folder %.400s, and the output would "
                             "destroy it; write outside that folder",
                             output->path, input);
    }
    return true;
}

bool output_guard_check(const PlannedOutput *output, Error *error)
{
    struct stat file;
    if (stat(output->path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    /* Root may write to anything, but does not mean to. */
    if (!(file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(output->path, W_OK) != 0)
        return error_set(error, "%.800s: is write-protected" NEXT_STEP, output->path);
    Content content = content_of(output->path);
    bool is_same_kind = content.format && strcmp(content.format, output->format) == 0;
    bool is_readable = content.description || symbols_may_use(NULL, output->path) ||
                       slice_ends(slice_of(output->path), ".cs");
    bool ok = check_inputs(output, &file, is_readable, error) &&
              (!content.description || is_same_kind ||
               error_set(error, "%.800s: is %s, and the output would destroy it" NEXT_STEP,
                         output->path, content.description));
    arena_free(&content.arena);
    return ok;
}
