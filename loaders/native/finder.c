#include "loaders/native/finder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "loaders/io/late_progress.h"
#include "loaders/io/unpack.h"
#include "model/core/work.h"

enum { DEEPEST_FOLDER = 10, MOST_ENTRIES = 1000000, STORE_DEPTH = 2 };

static Slice extension_of(Slice name)
{
    return slice_from(name, slice_find_last(name, '.'));
}

static bool is_stored_by_identity(Slice name)
{
    static const char *const extensions[] = {".pdb", ".dll", ".exe", ".sys"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (slice_equal_in_any_case(extension_of(name), slice_of(extensions[i])))
            return true;
    return false;
}

static uint64_t key_of(Slice name)
{
    uint64_t key = 0;
    for (size_t i = 0; i < name.len; i++)
        key = (key + (uint64_t)tolower((unsigned char)name.data[i])) * 0x100000001B3U;
    return key;
}

static Slice name_of(const Found *found)
{
    Slice name = slice_file_name(slice_of(found->member ? found->member : found->path));
    size_t colon = slice_find_last(name, ':'); /* of an archive within an archive */
    return found->member && colon < name.len ? slice_from(name, colon + 1) : name;
}

static void add_file(Finder *finder, Found file)
{
    Found *kept = arena_alloc(&finder->arena, sizeof *kept);
    *kept = file;
    kept->name = kept->path = arena_strdup(&finder->arena, file.path);
    if (file.member) {
        kept->member = arena_strdup(&finder->arena, file.member);
        kept->name = arena_printf(&finder->arena, "%s:%s", file.path, file.member);
    }
    uint32_t *last = map_slot(&finder->last_by_name, key_of(name_of(kept)));
    kept->namesake = *last;
    *last = (uint32_t)finder->files.count;
    ARRAY_PUSH(finder->files, kept);
}

/* Beside a trace there may be a whole home folder, so only these are entered. */
static bool is_made_by_a_tool(const char *folder)
{
    static const char *const endings[] = {"symbols", ".NGENPDB", ".EmbeddedPdbs", "il2cppOutput",
                                          "_BackUpThisFolder_ButDontShipItWithYourGame"};
    Slice name = slice_of(folder);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_equal_in_any_case(slice_from(name, name.len - MIN(name.len, strlen(endings[i]))),
                                    slice_of(endings[i])))
            return true;
    return false;
}

/* `prefix` is empty or ends in a slash. A link to a folder is followed only at the first level. */
static void list_folder(Finder *finder, const char *prefix, PlaceKind kind, int levels)
{
    struct dirent **entries = NULL;
    int count = scandir(*prefix ? prefix : ".", &entries, NULL, alphasort);
    Text path = {0};
    for (int i = 0; i < count && work_is_kept(finder->listed_entries, 0); i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        text_clear(&path);
        text_printf(&path, "%s%s", prefix, name);
        bool is_folder = entries[i]->d_type == DT_DIR;
        if (entries[i]->d_type == DT_LNK || entries[i]->d_type == DT_UNKNOWN)
            is_folder = (levels == DEEPEST_FOLDER ? stat : lstat)(path.data, &status) == 0 &&
                        S_ISDIR(status.st_mode);
        if (name[0] == '.' || finder->listed_entries++ >= MOST_ENTRIES)
            continue;
        if (!is_folder || is_stored_by_identity(slice_of(name))) {
            add_file(finder, (Found){.path = path.data, .is_store_entry = is_folder});
        } else if (levels > 1 && (kind == PLACE_NAMED || is_made_by_a_tool(name))) {
            text_add_char(&path, '/');
            list_folder(finder, path.data, PLACE_NAMED, levels - 1);
        }
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    text_free(&path);
}

typedef struct {
    Finder *finder;
    const Origin *archive;
} ArchiveListing;

static bool list_member(void *context, const Member *member, Error *error)
{
    ArchiveListing *listing = context;
    Finder *finder = listing->finder;
    Origin *origin = arena_alloc(&finder->arena, sizeof *origin);
    *origin = *listing->archive;
    origin->ordinal = member->ordinal;
    origin->packed = member->packed;
    if (!member->name)
        ARRAY_PUSH(finder->loose, (uint32_t)finder->files.count);
    add_file(finder, (Found){.path = origin->path, .member = member->name, .origin = origin});
    return true;
}

static void list_archive(Finder *finder, const Origin *archive)
{
    Error unused;
    Origin packed = *archive;
    packed.packed = false;
    int fd = origin_open(&packed, &unused);
    if (fd < 0)
        return;
    Source source = source_from_fd(fd, archive->path, &LATE_PROGRESS);
    unpack_walk(&source, list_member, &(ArchiveListing){finder, archive}, &unused, &unused);
    source_close(&source);
    close(fd);
}

static void list_place(Finder *finder, Place *place)
{
    Origin origin = {.path = place->path, .spool = -1, .repeatable = true};
    Slice path = slice_of(place->path);
    if (!place->origin && stat(place->path, &origin.seen) != 0)
        return;
    if (!place->origin && place->kind == PLACE_NAMED && S_ISREG(origin.seen.st_mode))
        place->origin = origin_keep(&origin);
    if (place->origin) {
        list_archive(finder, place->origin);
    } else if (place->kind == PLACE_BESIDE) {
        size_t slash = slice_find_last(path, '/');
        list_folder(finder, arena_copy(&finder->arena, path.data, slash < path.len ? slash + 1 : 0),
                    PLACE_BESIDE, DEEPEST_FOLDER);
    } else if (S_ISDIR(origin.seen.st_mode)) {
        list_folder(
            finder,
            arena_printf(&finder->arena, "%s%s", path.data, slice_ends(path, "/") ? "" : "/"),
            PLACE_NAMED, DEEPEST_FOLDER);
    }
}

void finder_add_place(Finder *finder, PlaceKind kind, const char *path)
{
    ARRAY_PUSH(finder->places, (Place){kind, arena_strdup(&finder->arena, path), NULL});
}

void finder_add_archive(Finder *finder, const Origin *origin)
{
    finder_add_place(finder, PLACE_NAMED, origin->path);
    ARRAY_LAST(finder->places).origin = origin_keep(origin);
}

void finder_free(Finder *finder)
{
    for (size_t i = 0; i < finder->places.count; i++)
        origin_free(finder->places.items[i].origin);
    ARRAY_FREE(finder->places);
    ARRAY_FREE(finder->files);
    ARRAY_FREE(finder->loose);
    map_free(&finder->last_by_name);
    arena_free(&finder->arena);
}

static void collect(const Finder *finder, Slice name, FoundList *out)
{
    out->count = 0;
    for (uint32_t at = map_get(&finder->last_by_name, key_of(name)); at < finder->files.count;
         at = finder->files.items[at]->namesake)
        if (slice_equal_in_any_case(name_of(finder->files.items[at]), name))
            ARRAY_PUSH(*out, finder->files.items[at]);
    for (size_t i = 0; i < out->count / 2; i++) {
        Found *later = out->items[i];
        out->items[i] = out->items[out->count - 1 - i];
        out->items[out->count - 1 - i] = later;
    }
}

/* Takes back what was listed since `before`, if the work is discarded and the list may have gaps.
 */
static bool keep_listing(Finder *finder, const Finder *before)
{
    if (work_state() != WORK_DISCARDED)
        return true;
    while (finder->files.count > before->files.count) {
        const Found *last = finder->files.items[--finder->files.count];
        map_put(&finder->last_by_name, key_of(name_of(last)), last->namesake);
    }
    finder->loose.count = before->loose.count;
    finder->listed_entries = before->listed_entries;
    return false;
}

void finder_find(Finder *finder, Slice name, FoundList *out)
{
    for (; finder->listed_places < finder->places.count; finder->listed_places++) {
        const Finder before = *finder;
        if (work_state() != WORK_DISCARDED)
            list_place(finder, &finder->places.items[finder->listed_places]);
        if (!keep_listing(finder, &before))
            break;
    }
    collect(finder, name, out);
    for (size_t i = 0; i < out->count; i++) {
        Found *found = out->items[i];
        if (found->is_store_entry && !found->is_used) {
            const Finder before = *finder;
            list_folder(finder, arena_printf(&finder->arena, "%s/", found->path), PLACE_NAMED,
                        STORE_DEPTH);
            found->is_used = keep_listing(finder, &before);
        }
    }
    collect(finder, name, out);
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++)
        if (!out->items[i]->is_store_entry)
            out->items[kept++] = out->items[i];
    out->count = kept;
}

void finder_add_renamed(Finder *finder, Slice name, FoundList *out)
{
    for (size_t i = 0; i < finder->loose.count; i++) {
        Found *found = finder->files.items[finder->loose.items[i]];
        Slice own = name_of(found);
        if (slice_ends(own, ".gz"))
            own.len -= strlen(".gz");
        if (slice_equal_in_any_case(extension_of(own), extension_of(name)) &&
            !slice_equal_in_any_case(name_of(found), name))
            ARRAY_PUSH(*out, found);
    }
}

void finder_add_recorded(Finder *finder, const char *path, FoundList *out)
{
    struct stat status;
    const char *rooted =
        arena_printf(&finder->arena, "%s%s", finder->root ? finder->root : "", path);
    if (*path != '/' || stat(rooted, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    Found *found = arena_alloc(&finder->arena, sizeof *found);
    *found = (Found){rooted, .name = rooted + strlen(rooted) - strlen(path), .is_used = true};
    ARRAY_PUSH(*out, found);
}

OpenFile found_open(const Found *found, Error *error)
{
    int fd = found->origin ? origin_open_watched(found->origin, &LATE_PROGRESS, error)
                           : open(found->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && !found->origin)
        error_set(error, "cannot open it: %s", strerror(errno));
    OpenFile file = open_file_of(fd);
    if (fd >= 0 && file.fd < 0)
        error_set(error, "it is not a plain file");
    return file;
}

void found_use(Found *found, const char *role, NativeStore *store)
{
    if (!found->is_used)
        ARRAY_PUSH(store->used, (UsedFile){role, found->path, found->member});
    found->is_used = true;
}
