#include "lab/experiment/control.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "lab/files/new_file.h"
#include "loaders/cse/folder.h"
#include "loaders/cse/journal.h"
#include "model/cse/search.h"

#define STOP_FILE ".stop"
/* An empty file in it, named MASK.BENCHMARK, asks for that mask. */
#define QUEUE_FOLDER ".queue"

static bool raise_flag(const char *path, Error *error)
{
    return new_file_save(path, slice_of(""), (NewFileRules){.replaces = true}, error);
}

static bool set_flag(const char *folder, const char *name, bool raised, Error *error)
{
    if (!cse_folder_holder(folder))
        return error_set(error, "%.800s: no search is running there", folder);
    Text path = {0};
    text_printf(&path, "%s/%s", folder, name);
    bool ok = raised
                  ? raise_flag(path.data, error)
                  : unlink(path.data) == 0 || errno == ENOENT || file_write_error(error, path.data);
    text_free(&path);
    return ok;
}

bool control_pause(const char *folder, bool paused, Error *error)
{
    return set_flag(folder, CSE_PAUSE_FILE, paused, error);
}

bool control_stop(const char *folder, Error *error)
{
    enum { LOOK_MS = 20, PATIENCE_MS = 30000 };
    if (!set_flag(folder, STOP_FILE, true, error))
        return false;
    for (int waited = 0; cse_folder_holder(folder); waited += LOOK_MS) {
        if (waited > PATIENCE_MS)
            return error_set(error, "%.800s: its runner, process %ld, has not stopped yet", folder,
                             cse_folder_holder(folder));
        poll(NULL, 0, LOOK_MS);
    }
    return true;
}

static bool is_waiting(const CseBenchmark *benchmark, uint32_t index)
{
    CseState state = benchmark->experiments.items[index].state;
    return state == CSE_QUEUED || state == CSE_SCREENED || cse_was_dropped(benchmark, index);
}

static bool check_mask(const CseBenchmark *benchmark, const char *text, uint64_t *mask,
                       Error *error)
{
    if (!cse_parse_mask(slice_of(text), mask))
        return error_set(error, "'%.80s' is not a mask; give it in hexadecimal, as in 1a3", text);
    if (!benchmark->experiments.count || benchmark->error || benchmark->skipped)
        return error_set(error, "%.400s has no search to add a mask to", benchmark->name);
    if (*mask & ~cse_low_bits(benchmark->width))
        return error_set(error, "%.400s has %u bits, so its masks go up to %s", benchmark->name,
                         benchmark->width, cse_mask_text(cse_low_bits(benchmark->width)).text);
    uint32_t known = cse_find_mask(benchmark, *mask);
    if (known != NO_ID && (known == CSE_DEFAULT || !is_waiting(benchmark, known)))
        return error_set(error, "mask %s has been tried already, as %s", cse_mask_text(*mask).text,
                         cse_label(benchmark, known).text);
    return true;
}

bool control_queue(const CseResults *results, const CseBenchmark *benchmark, const char *text,
                   Error *error)
{
    uint64_t mask = 0;
    if (!check_mask(benchmark, text, &mask, error))
        return false;
    Arena arena = {0};
    const char *folder = arena_printf(&arena, "%s/" QUEUE_FOLDER, results->folder);
    const char *path =
        arena_printf(&arena, "%s/%s.%s", folder, cse_mask_text(mask).text, benchmark->folder);
    bool ok =
        (file_make_folders(folder) || file_write_error(error, path)) && raise_flag(path, error);
    arena_free(&arena);
    if (ok && !cse_folder_holder(results->folder)) {
        Store store;
        Error unused;
        if (store_open(&store, results->folder, &unused))
            control_take_masks(&store);
        store_close(&store);
    }
    return ok;
}

static bool has_flag(const Store *store, const char *name, bool lower)
{
    Arena arena = {0};
    const char *path = store_path(store, NULL, name, &arena);
    bool raised = lower ? unlink(path) == 0 : file_exists(path);
    arena_free(&arena);
    return raised;
}

void control_forget(const Store *store)
{
    has_flag(store, CSE_PAUSE_FILE, true);
    has_flag(store, STOP_FILE, true);
}

bool control_wants_pause(const Store *store)
{
    return has_flag(store, CSE_PAUSE_FILE, false);
}

bool control_wants_stop(const Store *store)
{
    return has_flag(store, STOP_FILE, false);
}

static void take_mask(Store *store, const char *name)
{
    Slice digits = slice_until(slice_of(name), strcspn(name, "."));
    const CseBenchmark *benchmark =
        name[digits.len] ? cse_journal_benchmark(store->results, name + digits.len + 1) : NULL;
    uint64_t mask = 0;
    if (!benchmark || !benchmark->experiments.count || !cse_parse_mask(digits, &mask))
        return;
    uint32_t known = cse_find_mask(benchmark, mask);
    if (known == NO_ID)
        store_queue(store, benchmark, &mask, 1, NO_ID, true);
    else if (is_waiting(benchmark, known))
        store_append(store, store_record_of("promote", benchmark, known));
}

void control_take_masks(Store *store)
{
    Arena arena = {0};
    const char *folder = store_path(store, NULL, QUEUE_FOLDER, &arena);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            take_mask(store, entries[i]->d_name);
            if (!store->failed)
                unlink(arena_printf(&arena, "%s/%s", folder, entries[i]->d_name));
        }
        free(entries[i]);
    }
    free(entries);
    arena_free(&arena);
}
