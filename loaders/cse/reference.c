/* The folders of the JIT team's Performance Explorer. It writes its table only at the very end,
 * so a search that is running or was killed is read from its reports and listings. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "loaders/cse/folder.h"
#include "loaders/cse/table.h"
#include "loaders/io/whole_file.h"
#include "model/cse/listing.h"
#include "model/cse/search.h"

#define REPORT_END "-report.json"

typedef struct {
    Arena arena;
    ARRAY(const char *) names;
} FolderNames;

static FolderNames entries_of(const char *path)
{
    FolderNames entries = {0};
    struct dirent **found = NULL;
    int count = scandir(path, &found, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (found[i]->d_name[0] != '.')
            ARRAY_PUSH(entries.names, arena_strdup(&entries.arena, found[i]->d_name));
        free(found[i]);
    }
    free(found);
    return entries;
}

static void entries_free(FolderNames *entries)
{
    ARRAY_FREE(entries->names);
    arena_free(&entries->arena);
}

static bool has_file(const char *path, const char *folder, const char *name)
{
    Text full = {0};
    text_printf(&full, "%s/%s/%s", path, folder, name);
    bool found = access(text_str(&full), F_OK) == 0;
    text_free(&full);
    return found;
}

static bool is_benchmark_folder(const char *path, const char *folder)
{
    return has_file(path, folder, "bdn_collect_etl.txt") ||
           has_file(path, folder, "bdn_cse_00000000.dasm") ||
           (has_file(path, folder, "default" REPORT_END) && has_file(path, folder, "diff"));
}

bool cse_is_reference_folder(const char *path)
{
    FolderNames entries = entries_of(path);
    bool found = is_benchmark_folder(path, ".");
    for (size_t i = 0; i < entries.names.count && !found; i++)
        found = is_benchmark_folder(path, entries.names.items[i]);
    entries_free(&entries);
    return found;
}

static bool read_listing(const CseResults *results, const CseBenchmark *benchmark, uint32_t index,
                         Text *out)
{
    if (!benchmark->folder)
        return false;
    Arena arena = {0};
    const char *folder = arena_printf(&arena, "%s/%s", results->folder, benchmark->folder);
    const char *path =
        arena_printf(&arena, "%s/bdn_cse_%s.dasm", folder, cse_label(benchmark, index).text);
    if (index == CSE_DEFAULT) {
        FolderNames entries = entries_of(arena_printf(&arena, "%s/diff", folder));
        for (size_t i = 0; i < entries.names.count; i++)
            if (slice_ends(slice_of(entries.names.items[i]), ".dasm"))
                path = arena_printf(&arena, "%s/diff/%s", folder, entries.names.items[i]);
        entries_free(&entries);
    }
    bool found = whole_file_read(path, CSE_LARGEST_LISTING, out);
    arena_free(&arena);
    return found;
}

static void add_from_files(CseResults *results, CseBenchmark *benchmark, uint64_t mask, double time)
{
    CseExperiment *added = cse_add_experiment(benchmark, mask, NO_ID);
    added->has_mask = benchmark->experiments.count > 1;
    added->compiled = true;
    added->code.performed = mask;
    added->stated_time = time;
    added->stated_ratio = added->stated_time / benchmark->experiments.items[0].stated_time;
    added->state = added->stated_time > 0 ? CSE_DONE : CSE_ERROR;
    added->problem = added->state == CSE_ERROR ? "its report is unreadable, or has no time" : NULL;
    cse_widen(benchmark, added->has_mask ? mask : 0);
}

/* Fills in what the table did not say. */
static void consult_listing(CseResults *results, CseBenchmark *benchmark, uint32_t index)
{
    Text text = {0};
    Text name = {0};
    read_listing(results, benchmark, index, &text);
    Listings listings = listings_split(text_slice(&text));
    const Listing *listing = listings_last(&listings, NULL);
    CseCode *code = &benchmark->experiments.items[index].code;
    if (listing && isnan(code->size)) {
        code->size = listing->size;
        code->score = listing->score;
        code->cse_count = listing->cse_count;
    }
    if (listing && !benchmark->method) {
        listing_spell_method(listing->method, &name);
        benchmark->method = arena_strdup(&results->arena, text_str(&name));
    }
    ARRAY_FREE(listings);
    text_free(&text);
    text_free(&name);
}

static void read_reports(CseResults *results, CseBenchmark *benchmark, ReportedTime reported_time)
{
    Arena *arena = &results->arena;
    const char *folder = arena_printf(arena, "%s/%s", results->folder, benchmark->folder);
    if (!has_file(results->folder, benchmark->folder, "default" REPORT_END))
        return;
    add_from_files(results, benchmark, CSE_REFERENCE_DEFAULT,
                   reported_time(arena_printf(arena, "%s/default" REPORT_END, folder)));
    FolderNames entries = entries_of(folder);
    for (size_t i = 0; i < entries.names.count; i++) {
        Slice name = slice_of(entries.names.items[i]);
        uint64_t mask = 0;
        if (slice_ends(name, REPORT_END) &&
            cse_parse_mask(slice_until(name, name.len - strlen(REPORT_END)), &mask))
            add_from_files(results, benchmark, mask,
                           reported_time(arena_printf(arena, "%s/%s", folder, name.data)));
    }
    entries_free(&entries);
}

/* The table's name has _ for a comma too, and may have kept what a file name cannot hold. */
static bool names_agree(const char *folder, const char *name)
{
    static const char replaced[] = "_, <>:\"/\\|?*";
    for (; *folder && *name; folder++, name++)
        if (*folder != *name && !(strchr(replaced, *folder) && strchr(replaced, *name)))
            return false;
    return *folder == *name;
}

static void read_benchmark(CseResults *results, const char *folder, const char *name,
                           ReportedTime reported_time)
{
    CseBenchmark *benchmark = NULL;
    for (size_t i = 0; i < results->all.count && !benchmark; i++)
        if (!results->all.items[i]->folder && names_agree(name, results->all.items[i]->name))
            benchmark = results->all.items[i];
    if (!benchmark) {
        benchmark = cse_add_benchmark(results, name);
        ARRAY_PUSH(results->benchmarks, benchmark);
    }
    benchmark->folder = arena_strdup(&results->arena, folder);
    benchmark->error = cse_folder_error(results->folder, folder, &results->arena);
    bool in_table = benchmark->experiments.count > 0;
    if (!in_table)
        read_reports(results, benchmark, reported_time);
    for (uint32_t i = 0; i < benchmark->experiments.count && (!in_table || !benchmark->method); i++)
        consult_listing(results, benchmark, i);
    if (!in_table && !benchmark->method && benchmark->experiments.count < 2)
        benchmark->skipped =
            "the reference tool found no dominant Tier-1 method, or got no further";
}

static bool read_table(CseResults *results, Error *error)
{
    const char *path = arena_printf(&results->arena, "%s/" CSE_TABLE_FILE, results->folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT || error_set(error, "%.800s: cannot open: %s; check its permissions",
                                            path, strerror(errno));
    Source source = source_from_fd(fd, path, NULL);
    bool ok = !source_peek(&source, 1).len || cse_table_read(&source, results, error);
    source_close(&source);
    close(fd);
    return ok || error_at(error, path);
}

bool cse_load_reference_folder(const char *path, ReportedTime reported_time, Input *input,
                               Error *error)
{
    CseResults *results = input->cse = cse_results_new();
    input->name = input->path = results->folder = arena_strdup(&input->arena, path);
    input->format = "cse-folder";
    input->format_detail = "Performance Explorer folder";
    results->read_listing = read_listing;
    if (!read_table(results, error))
        return false;
    results->from_table = results->from_reference = true;
    FolderNames entries = entries_of(path);
    char *real = is_benchmark_folder(path, ".") ? realpath(path, NULL) : NULL;
    if (real)
        read_benchmark(results, ".", slice_file_name(slice_of(real)).data, reported_time);
    for (size_t i = 0; i < entries.names.count; i++) {
        const char *folder = entries.names.items[i];
        if (is_benchmark_folder(path, folder) || has_file(path, folder, CSE_ERROR_FILE))
            read_benchmark(results, folder, folder, reported_time);
    }
    free(real);
    entries_free(&entries);
    for (size_t i = 0; i < results->all.count; i++)
        cse_replay_reference(results->all.items[i]);
    return true;
}
