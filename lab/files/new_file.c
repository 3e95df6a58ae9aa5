#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE */
#include "lab/files/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "loaders/io/spool.h"

enum { LONGEST_STEM = 200, MOST_TRIES = 1000, MOST_LINKS = 40 };

static const char *name_in(const Text *path)
{
    const char *slash = strrchr(text_str(path), '/');
    return slash ? slash + 1 : text_str(path);
}

static Slice folder_part(const Text *path)
{
    return slice_until(text_slice(path), (size_t)(name_in(path) - text_str(path)));
}

static bool is_taken(const NewFile *file)
{
    struct stat status;
    bool taken = fstatat(file->folder, name_in(&file->target), &status, AT_SYMLINK_NOFOLLOW) == 0;
    errno = taken ? EEXIST : errno;
    return taken;
}

static bool fail(const NewFile *file, Error *error)
{
    if (errno == EEXIST && !file->rules.replaces)
        return error_set(error, "%s: exists, and is never overwritten; choose another name",
                         file->path);
    return file_write_error(error, file->path);
}

/* False where the links end at a descriptor, as /dev/stdout does. */
static bool follow_links(Text *path)
{
    char next[PATH_MAX];
    ssize_t len = 0;
    for (int n = 0; n < MOST_LINKS && (len = readlink(text_str(path), next, sizeof next)) > 0;
         n++) {
        if (slice_starts(text_slice(path), "/proc/") || slice_starts(text_slice(path), "/dev/fd/"))
            return false;
        text_truncate(path, next[0] == '/' ? 0 : folder_part(path).len);
        text_append(path, next, (size_t)len);
    }
    return true;
}

static mode_t mode_of(const NewFile *file)
{
    return file->rules.is_private ? 0600 : 0666;
}

static bool link_as(const NewFile *file, const char *name)
{
    char own[48];
    snprintf(own, sizeof own, "/proc/self/fd/%d", file->fd);
    return linkat(file->folder, file->draft.len ? name_in(&file->draft) : own, file->folder, name,
                  AT_SYMLINK_FOLLOW) == 0;
}

/* Gives the file, or a new one if there is none yet, a free name beside the target. */
static bool name_draft(NewFile *file)
{
    const char *ending = file->rules.draft_ending;
    Slice stem = slice_until(slice_of(name_in(&file->target)), LONGEST_STEM);
    Text draft = {0};
    bool ok = false;
    for (int n = 1; !ok && (n == 1 || errno == EEXIST) && n < MOST_TRIES; n++) {
        text_clear(&draft);
        text_add_slice(&draft, folder_part(&file->target));
        text_printf(&draft, "%s%.*s%s", ending ? "" : ".", (int)stem.len, stem.data,
                    ending ? ending : ".tmp");
        if (n > 1)
            text_printf(&draft, "-%d", n);
        ok = file->fd >= 0
                 ? link_as(file, name_in(&draft))
                 : (file->fd = openat(file->folder, name_in(&draft),
                                      O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode_of(file))) >= 0;
    }
    if (ok)
        file->draft = draft;
    else
        text_free(&draft);
    return ok;
}

static void remove_draft(const void *path)
{
    unlink(path);
}

/* A nameless file leaves nothing behind when its writer is killed, but not every file system has
 * them. */
static bool open_unseen(NewFile *file)
{
    if (!file->rules.draft_ending && access("/proc/self/fd", F_OK) == 0)
        file->fd = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode_of(file));
    if (file->fd < 0 && name_draft(file) && !file->rules.draft_ending)
        file->removal = cleanup_at_end(remove_draft, text_str(&file->draft));
    return file->fd >= 0;
}

static bool open_beside_target(NewFile *file)
{
    Slice part = folder_part(&file->target);
    char *folder = xstrndup(part.data, part.len);
    file->folder = open(*folder ? folder : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    return file->folder >= 0 && (file->rules.replaces || !is_taken(file)) && open_unseen(file);
}

bool new_file_open(NewFile *file, const char *path, NewFileRules rules, Error *error)
{
    *file = (NewFile){.fd = -1, .folder = -1, .path = path, .rules = rules};
    if (!*path || slice_ends(slice_of(path), "/"))
        return error_set(error, "'%s' is not a file name; give one", path);
    text_add(&file->target, path);
    struct stat old;
    bool exists = rules.replaces && stat(path, &old) == 0;
    bool ok = exists || !rules.replaces || errno == ENOENT;
    if (ok && rules.replaces && (!follow_links(&file->target) || (exists && !S_ISREG(old.st_mode))))
        ok = (file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)) >= 0;
    else if (ok && (ok = open_beside_target(file)) && exists) {
        file->replaces_content = old.st_size > 0;
        if (!rules.is_private)
            fchmod(file->fd, old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    }
    if (ok)
        return true;
    fail(file, error);
    new_file_close(file);
    return false;
}

bool new_file_write(NewFile *file, Slice bytes, Error *error)
{
    return spool_write_all(file->fd, bytes) || fail(file, error);
}

static bool give_name(NewFile *file)
{
    const char *name = name_in(&file->target);
    if (link_as(file, name))
        return true;
    /* The name is taken, or the file system has no links. */
    if ((!file->rules.replaces && is_taken(file)) || (!file->draft.len && !name_draft(file)) ||
        renameat(file->folder, name_in(&file->draft), file->folder, name) != 0)
        return false;
    text_clear(&file->draft);
    return true;
}

bool new_file_keep(NewFile *file, Error *error)
{
    /* A network file system reports a failed write only when the file is closed or synced. */
    return file->folder < 0 ||
           ((file->rules.is_durable ? fsync(file->fd) : close(dup(file->fd))) == 0 &&
            give_name(file)) ||
           fail(file, error);
}

void new_file_keep_draft(NewFile *file)
{
    text_clear(&file->draft);
}

void new_file_close(NewFile *file)
{
    if (file->draft.len)
        unlinkat(file->folder, name_in(&file->draft), 0);
    cleanup_cancel(&file->removal);
    if (file->fd >= 0)
        close(file->fd);
    if (file->folder >= 0)
        close(file->folder);
    text_free(&file->target);
    text_free(&file->draft);
}

bool new_file_save(const char *path, Slice bytes, NewFileRules rules, Error *error)
{
    NewFile file;
    if (!new_file_open(&file, path, rules, error))
        return false;
    bool ok = new_file_write(&file, bytes, error) && new_file_keep(&file, error);
    new_file_close(&file);
    return ok;
}
