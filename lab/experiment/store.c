#include "lab/experiment/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/files/new_file.h"
#include "loaders/cse/folder.h"
#include "loaders/cse/journal.h"
#include "loaders/io/spool.h"

#define OLD_FOLDER "superseded"

static void fail(Store *store, const char *path)
{
    if (!store->failed)
        file_write_error(&store->failure, path);
    store->failed = true;
}

static bool shows_files(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && entry->d_name[0] == '.')
        ;
    bool found = entry != NULL;
    if (folder)
        closedir(folder);
    return found;
}

/* The system drops the lock when its process ends, however that happens. */
static bool take_lock(Store *store, const char *path, Error *error)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    store->lock = open(store_path(store, NULL, CSE_LOCK_FILE, &store->results->arena),
                       O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (store->lock >= 0 && fcntl(store->lock, F_SETLK, &lock) == 0)
        return true;
    if (store->lock < 0 || (errno != EAGAIN && errno != EACCES))
        return error_set(error, "%.800s: cannot lock it: %s; choose another folder", path,
                         strerror(errno));
    return error_set(error,
                     "%.400s: another runner, process %ld, is using it; watch that with `clrlens "
                     "%.200s`, or end it with --stop",
                     path, cse_folder_holder(store->folder), path);
}

static bool open_journal(Store *store, const char *path, Error *error)
{
    Arena *arena = &store->results->arena;
    const char *header = arena_printf(arena, "{\"" CSE_JOURNAL_KEY "\":%d}\n", CSE_JOURNAL_VERSION);
    struct stat status;
    if ((stat(path, &status) != 0 || !status.st_size) &&
        !new_file_save(path, slice_of(header), (NewFileRules){.replaces = true, .is_private = true},
                       error))
        return false;
    store->journal = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (store->journal < 0)
        return file_write_error(error, path);
    Source source = source_from_fd(store->journal, path, NULL);
    bool ok = cse_journal_read(&source, store->results, error) || error_at(error, path);
    source_close(&source);
    /* A crash may have left part of a line. */
    off_t whole = (off_t)store->results->journal_bytes;
    char last = '\n';
    if (ok && (ftruncate(store->journal, whole) != 0 ||
               (whole && pread(store->journal, &last, 1, whole - 1) < 0) ||
               !spool_write_all(store->journal, slice_of(!whole         ? header
                                                         : last == '\n' ? ""
                                                                        : "\n"))))
        return file_write_error(error, path);
    cse_stop_running(store->results);
    return ok;
}

bool store_open(Store *store, const char *path, Error *error)
{
    *store = (Store){.results = cse_results_new(), .lock = -1, .journal = -1};
    Arena *arena = &store->results->arena;
    if (!file_make_folders(path) || !(store->folder = file_real_path(path, arena)))
        return error_set(error, "%.800s: cannot make the folder: %s; choose another", path,
                         strerror(errno));
    const char *journal = store_path(store, NULL, CSE_JOURNAL_FILE, arena);
    if (shows_files(path) && !file_exists(journal))
        return error_set(
            error, "%.800s: holds other files, and no search; choose a new or empty folder", path);
    return take_lock(store, path, error) && open_journal(store, journal, error);
}

void store_close(Store *store)
{
    if (!store->results)
        return;
    if (store->journal >= 0)
        close(store->journal);
    if (store->lock >= 0)
        close(store->lock);
    cse_results_free(store->results);
    store->results = NULL;
}

cJSON *store_record_of(const char *event, const CseBenchmark *benchmark, uint32_t experiment)
{
    cJSON *record = cJSON_CreateObject();
    if (!record)
        alloc_fail();
    store_record_add_text(record, "event", event);
    store_record_add_text(record, "benchmark", benchmark ? benchmark->folder : NULL);
    store_record_add_number(record, "experiment", experiment == NO_ID ? NAN : (double)experiment);
    return record;
}

void store_record_add_hex(cJSON *record, const char *key, uint64_t value)
{
    cJSON_AddStringToObject(record, key, cse_mask_text(value).text);
}

void store_record_add_text(cJSON *record, const char *key, const char *text)
{
    if (text)
        cJSON_AddStringToObject(record, key, text);
}

void store_record_add_number(cJSON *record, const char *key, double value)
{
    if (isfinite(value))
        cJSON_AddNumberToObject(record, key, value);
}

void store_append(Store *store, cJSON *record)
{
    char *json = cJSON_PrintUnformatted(record);
    Text line = {0};
    if (!json)
        alloc_fail();
    text_printf(&line, "%s\n", json);
    /* A record that a reader would refuse must not reach the file. */
    if (!store->failed && !cse_journal_apply(store->results, record, &store->failure))
        store->failed = true;
    store->records++;
    bool holds_times = cJSON_HasObjectItem(record, "launches");
    if (!store->failed && (!spool_write_all(store->journal, text_slice(&line)) ||
                           (holds_times && fsync(store->journal) != 0)))
        fail(store, store_path(store, NULL, CSE_JOURNAL_FILE, &store->results->arena));
    text_free(&line);
    cJSON_free(json);
    cJSON_Delete(record);
}

void store_queue(Store *store, const CseBenchmark *benchmark, const uint64_t *masks, size_t count,
                 uint32_t parent, bool by_hand)
{
    cJSON *record = store_record_of("queue", benchmark, NO_ID);
    cJSON *list = cJSON_AddArrayToObject(record, "masks");
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(cse_mask_text(masks[i]).text));
    store_record_add_number(record, "parent", parent == NO_ID ? NAN : (double)parent);
    if (by_hand)
        cJSON_AddTrueToObject(record, "by_hand");
    store_append(store, record);
}

const char *store_path(const Store *store, const CseBenchmark *benchmark, const char *name,
                       Arena *arena)
{
    return benchmark ? arena_printf(arena, "%s/%s/%s", store->folder, benchmark->folder, name)
                     : arena_printf(arena, "%s/%s", store->folder, name);
}

void store_write(Store *store, const CseBenchmark *benchmark, const char *name, Slice bytes)
{
    Arena arena = {0};
    const char *path = store_path(store, benchmark, name, &arena);
    /* These hold commands and variables. */
    bool is_private = strcmp(name, STORE_PLAN_FILE) == 0 || slice_ends(slice_of(name), ".log");
    if (!file_make_folders(file_folder(path, &arena)))
        fail(store, path);
    store->failed =
        store->failed ||
        !new_file_save(path, bytes, (NewFileRules){.replaces = true, .is_private = is_private},
                       &store->failure);
    arena_free(&arena);
}

void store_set_aside(Store *store, const CseBenchmark *benchmark)
{
    Arena arena = {0};
    const char *from = store_path(store, NULL, benchmark->folder, &arena);
    const char *to = NULL;
    for (size_t number = 1; !to || file_exists(to); number++)
        to = arena_printf(&arena, "%s/" OLD_FOLDER "/%s-%zu", store->folder, benchmark->folder,
                          number);
    if (file_exists(from) && !(file_make_folders(file_folder(to, &arena)) && rename(from, to) == 0))
        fail(store, to);
    arena_free(&arena);
}

const char *store_folder_name(const char *benchmark_name, Arena *arena)
{
    enum { LONGEST = 100 };
    static const char kept[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    static const char *const taken[] = {CSE_JOURNAL_FILE, CSE_TABLE_FILE, STORE_PLAN_FILE,
                                        STORE_LOG_FILE, OLD_FOLDER};
    size_t len = strlen(benchmark_name);
    char *name = arena_strdup(arena, benchmark_name + (len > LONGEST ? len - LONGEST : 0));
    for (char *c = name; *c; c++)
        if (!strchr(kept, *c) || (c == name && strchr(".-", *c)))
            *c = '_';
    bool changed = strcmp(name, benchmark_name) != 0;
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        changed |= strcmp(name, taken[i]) == 0;
    return changed ? arena_printf(arena, "%s-%08x", name,
                                  (unsigned)map_hash_bytes(benchmark_name, len, 0))
                   : name;
}
