#include "lab/harness/build_digest.h"

#include <dirent.h>
#include <sha2.h>
#include <string.h>
#include <sys/stat.h>

#include "model/core/array.h"
#include "model/core/text.h"

typedef struct {
    SHA2_CTX hash;
    Text path;
    size_t root_len, files;
} Walk;

/* Logs and MSBuild's intermediate files name the profile and the folder, which always differ. */
static int is_product(const struct dirent *entry)
{
    Slice name = slice_of(entry->d_name);
    return !slice_is(name, ".") && !slice_is(name, "..") && !slice_is(name, "obj") &&
           !slice_ends(name, ".log") && !slice_ends(name, ".binlog");
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool add_file(Walk *walk)
{
    char digest[SHA256_DIGEST_STRING_LENGTH];
    if (!SHA256File(walk->path.data, digest))
        return false;
    SHA256Update(&walk->hash, (const uint8_t *)walk->path.data + walk->root_len,
                 walk->path.len - walk->root_len);
    SHA256Update(&walk->hash, (const uint8_t *)digest, sizeof digest);
    walk->files++;
    return true;
}

static bool add_folder(Walk *walk)
{
    struct dirent **entries = NULL;
    int count = scandir(text_str(&walk->path), &entries, is_product, by_name);
    size_t len = walk->path.len;
    bool ok = count >= 0;
    for (int i = 0; i < count; i++) {
        struct stat status;
        text_truncate(&walk->path, len);
        text_printf(&walk->path, "/%s", entries[i]->d_name);
        free(entries[i]);
        /* A link to a folder could lead back here, so it leaves the digest unknown. */
        if (ok && lstat(walk->path.data, &status) == 0 && S_ISDIR(status.st_mode))
            ok = add_folder(walk);
        else
            ok = ok && stat(walk->path.data, &status) == 0 && S_ISREG(status.st_mode) &&
                 add_file(walk);
    }
    free(entries);
    return ok;
}

const char *build_digest(const char *folder, Arena *arena)
{
    Walk walk = {.root_len = strlen(folder)};
    SHA256Init(&walk.hash);
    text_add(&walk.path, folder);
    bool ok = add_folder(&walk) && walk.files;
    text_free(&walk.path);
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256End(&walk.hash, digest);
    return ok ? arena_strdup(arena, digest) : NULL;
}
