#include "loaders/load.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "loaders/copies.h"
#include "loaders/cse/folder.h"
#include "loaders/cse/journal.h"
#include "loaders/foreign.h"
#include "loaders/format.h"
#include "loaders/io/spool.h"
#include "loaders/io/unpack.h"
#include "loaders/native/symbols.h"
#include "loaders/passed_over.h"
#include "loaders/together.h"
#include "model/native/aot_names.h"
#include "model/trace/trust.h"

enum { DEEPEST_FOLDER = 8 };

/* A recording of which the rest of the archive may hold more parts. */
typedef struct {
    const PartReader *reader;
    void *parts;
    Loading loading;
    Origin origin;
} Unfinished;

typedef struct {
    Workspace *workspace;
    const LoadOptions *options;
    Origin origin;
    bool in_folder;
    bool takes_symbol_files; /* among other files, they are there to serve a trace */
    size_t symbol_files;
    size_t first_input; /* of this PATH */
    PassedFiles passed_over;
    ARRAY(Unfinished) unfinished;
} Load;

static void pass_over(Load *load, const char *path, const char *member, const char *refusal,
                      bool is_blank)
{
    Arena *arena = &load->workspace->arena;
    ARRAY_PUSH(load->passed_over,
               (PassedFile){arena_strdup(arena, path), arena_strdup(arena, member ? member : path),
                            arena_strdup(arena, refusal), .is_blank = is_blank});
}

static void keep_part(Load *load, Unfinished part)
{
    for (size_t i = 0; i < load->unfinished.count; i++) {
        Unfinished *earlier = &load->unfinished.items[i];
        if (earlier->reader == part.reader && part.reader->join(earlier->parts, part.parts)) {
            earlier->loading.input->name = earlier->loading.input->path;
            Input *whole = earlier->loading.input;
            const Quality *quality = &part.loading.input->quality;
            if (quality->truncated && !whole->quality.truncated) {
                whole->quality = *quality;
                whole->quality.cut_reason = arena_strdup(&whole->arena, quality->cut_reason);
            }
            input_free(part.loading.input);
            return;
        }
    }
    ARRAY_PUSH(load->unfinished, part);
}

/* Unless `ok`, it only frees them. */
static bool finish_parts(Load *load, bool ok, Error *error)
{
    for (size_t i = 0; i < load->unfinished.count; i++) {
        Unfinished *recording = &load->unfinished.items[i];
        Input *input = recording->loading.input;
        recording->loading.source = NULL;
        recording->loading.is_lookalike = NULL;
        recording->loading.origin = &recording->origin;
        if (ok)
            ok = recording->reader->finish(recording->parts, &recording->loading, error) ||
                 error_at(error, input->member);
        else
            recording->reader->discard(recording->parts);
        if (ok) {
            aot_name_methods(input->trace);
            trust_assess(input);
            ARRAY_PUSH(load->workspace->inputs, input);
        } else {
            input_free(input);
        }
    }
    ARRAY_FREE(load->unfinished);
    return ok;
}

/* Only the gates of traces and profiles know how to weigh a part. */
static bool can_stand_in_part(const Input *input)
{
    return input->trace || input->profile;
}

static bool load_as(Load *load, const Format *format, const Member *member, Error *error)
{
    Input *input = xcalloc(1, sizeof *input);
    input->path = arena_strdup(&input->arena, load->origin.path);
    input->name = member->name ? arena_printf(&input->arena, "%s:%s", input->path, member->name)
                               : input->path;
    input->member = member->name ? arena_strdup(&input->arena, member->name) : NULL;
    input->is_base = load->options->as_base;
    input->format = input->format_detail = format->name;
    load->origin.ordinal = member->ordinal;
    load->origin.packed = member->packed;
    if (copies_is_needless(load->workspace, load->first_input, input)) {
        input_free(input);
        return true;
    }

    Source *source = member->source;
    bool is_lookalike = copies_may_be(format->name); /* its original may stand beside it */
    Loading loading = {source,
                       &load->origin,
                       load->workspace->names,
                       input,
                       .progress = load->options->progress,
                       .symbol_places = load->options->symbol_places,
                       .needs = load->options->needs,
                       .is_lookalike = &is_lookalike};
    const PartReader *reader = member->name ? format_part_reader(format) : NULL;
    void *part = reader ? reader->open(&loading, error) : NULL;
    bool ok = reader ? part != NULL : format->load(&loading, error);
    if (ok)
        source_drain(source);
    bool stands_in_part = ok && (part || can_stand_in_part(input));
    if (source->state == SOURCE_FAILED || (!stands_in_part && source->state == SOURCE_CUT))
        ok = error_set(error, "%.900s%s", source->error.message,
                       source->state == SOURCE_CUT ? "; copy or pack it again" : "");
    if (!ok) {
        input_free(input);
        if (is_lookalike && source->state != SOURCE_FAILED && (member->name || load->in_folder)) {
            pass_over(load, load->origin.path, member->name, error->message, false);
            ARRAY_LAST(load->passed_over).format =
                copies_may_be(format->name) ? format->name : NULL;
            return true;
        }
        return member->name ? error_at(error, member->name) : false;
    }
    input->bytes = input->bytes ? input->bytes : source->offset;
    if (source->state == SOURCE_CUT) {
        Quality *quality = &input->quality;
        quality->whole_bytes = quality->truncated ? quality->whole_bytes : source->offset;
        quality->truncated = quality->unchecked_packing = true;
        quality->cut_reason = arena_strdup(&input->arena, source->error.message);
    }
    if (part) {
        keep_part(load, (Unfinished){reader, part, loading, load->origin});
        return true;
    }
    if (input->trace)
        symbols_attach(input->trace, &loading);
    if (input->trace)
        aot_name_methods(input->trace);
    trust_assess(input);
    ARRAY_PUSH(load->workspace->inputs, input);
    return true;
}

/* PerfView zips its log after the trace. */
static bool accompanies_a_recording(const Load *load, const Member *member)
{
    Slice name = slice_of(member->name ? member->name : "");
    return load->unfinished.count && slice_ends(name, "LogFile.txt");
}

/* As after `clrlens bench DIR > DIR/verdict.json`. */
static bool is_our_own_output(const struct stat *file)
{
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && status.st_dev == file->st_dev &&
            status.st_ino == file->st_ino)
            return true;
    return false;
}

static bool load_member(void *context, const Member *member, Error *error)
{
    Load *load = context;
    Source *source = member->source;
    if (member->link) {
        error_set(error, "it is stored as a link to %.600s; pack it with tar -h --hard-dereference",
                  member->link);
        pass_over(load, load->origin.path, member->name, error->message, true);
        return true;
    }
    Slice head = slice_until(source_peek(source, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    const Format *format = format_recognise(head);
    const ForeignFile *foreign = format ? NULL : foreign_file_of(head);
    if ((member->name || load->in_folder) && !(format && load->takes_symbol_files) &&
        !(foreign && foreign->serves_a_trace) &&
        symbols_may_use(format, member->name ? member->name : load->origin.path)) {
        load->symbol_files += format != NULL;
        return true;
    }
    if (format)
        return load_as(load, format, member, error);
    if (source->state == SOURCE_FAILED)
        return error_set(error, "%s", source->error.message);
    if (source->state == SOURCE_CUT && !head.len)
        return error_set(error, "%.900s; copy or pack it again", source->error.message);
    foreign_refuse(head, error);
    if (!member->name && !load->in_folder)
        return false;
    if (accompanies_a_recording(load, member) || is_our_own_output(&load->origin.seen))
        return true;
    pass_over(load, load->origin.path, member->name, error->message, passed_over_is_blank(head));
    ARRAY_LAST(load->passed_over).foreign = foreign;
    return true;
}

static bool load_source(Load *load, Source *source, Error *error)
{
    Workspace *workspace = load->workspace;
    size_t first = workspace->inputs.count;
    Error cut = {""};
    bool ok = unpack_walk(source, load_member, load, &cut, error);
    ok = finish_parts(load, ok, error);
    /* The reports of a run are pooled, so those that were cut off would not be missed. */
    for (size_t i = first; ok && cut.message[0] && i < workspace->inputs.count; i++)
        ok = can_stand_in_part(workspace->inputs.items[i]) || error_set(error, "%s", cut.message);
    if (ok && cut.message[0])
        notes_add(&workspace->notes, &workspace->arena, "input.archive-cut", "%s: %s",
                  load->origin.path, cut.message);
    for (size_t i = first; i < workspace->inputs.count; i++)
        workspace->inputs.items[i]->shares_path = workspace->inputs.count - first > 1;
    return ok;
}

static bool load_descriptor(Load *load, int fd, Error *error)
{
    Source source = source_from_fd(fd, load->origin.path, load->options->progress);
    bool ok = load_source(load, &source, error);
    source_close(&source);
    return ok;
}

bool load_spool(Workspace *workspace, int fd, const char *name, Error *error)
{
    const LoadOptions options = {0};
    Load load = {.workspace = workspace, .options = &options};
    load.origin = (Origin){.path = name, .spool = fd, .repeatable = true};
    bool ok = load_descriptor(&load, fd, error);
    ARRAY_FREE(load.passed_over);
    return ok;
}

/* A zip is always copied, since the symbols of a trace in it may come after the trace. */
static bool load_pipe(Load *load, int fd, bool keep, Error *error)
{
    Source pipe = source_from_fd(fd, load->origin.path, load->options->progress);
    bool copies = keep || slice_starts(source_peek(&pipe, 4), "PK\3\4");
    bool ok = copies ? (load->origin.spool = spool_source(&pipe, error)) >= 0
                     : load_source(load, &pipe, error);
    source_close(&pipe);
    if (!ok || !copies)
        return ok;
    load->origin.repeatable = true;
    ok = load_descriptor(load, load->origin.spool, error);
    close(load->origin.spool);
    return ok;
}

static bool load_file(Load *load, const char *path, Error *error)
{
    bool standard_input = strcmp(path, "-") == 0;
    if (standard_input && isatty(STDIN_FILENO))
        return error_set(error, "-: standard input is a terminal; pipe a file in, or name one");
    int fd = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    load->origin = (Origin){.path = path, .spool = -1};
    bool ok = fd >= 0 && fstat(fd, &load->origin.seen) == 0;
    if (!ok) {
        error_set(error, "cannot open: %s; check the path and its permissions", strerror(errno));
    } else if (S_ISREG(load->origin.seen.st_mode)) {
        load->origin.repeatable = true;
        load->origin.spool = standard_input ? fd : -1;
        ok = load_descriptor(load, fd, error);
    } else {
        ok = load_pipe(load, fd, load->options->keep_pipes && !S_ISCHR(load->origin.seen.st_mode),
                       error);
    }
    if (fd >= 0)
        close(fd);
    return ok || error_at(error, path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static double reported_time(const char *path)
{
    Error unused;
    Workspace *workspace = workspace_new();
    const BenchReport *report = load_path(workspace, path, &(LoadOptions){0}, &unused)
                                    ? workspace->inputs.items[0]->bench
                                    : NULL;
    double time = report && report->cases.count ? ARRAY_LAST(report->cases).mean : NAN;
    workspace_free(workspace);
    return time;
}

/* The folder of a CSE search is one input. Returns false for any other. */
static bool load_search(Load *load, const char *path, bool *ok, Error *error)
{
    const char *journal = arena_printf(&load->workspace->arena, "%s%s" CSE_JOURNAL_FILE, path,
                                       slice_ends(slice_of(path), "/") ? "" : "/");
    if (access(journal, F_OK) == 0) {
        *ok = load_file(load, journal, error);
        return true;
    }
    if (!cse_is_reference_folder(path))
        return false;
    Input *input = xcalloc(1, sizeof *input);
    input->is_base = load->options->as_base;
    *ok = cse_load_reference_folder(path, reported_time, input, error);
    if (*ok)
        ARRAY_PUSH(load->workspace->inputs, input);
    else
        input_free(input);
    return true;
}

static bool load_folder(Load *load, const char *path, int depth, Error *error);

static bool load_entry(Load *load, const char *path, int depth, Error *error)
{
    struct stat status;
    /* A link to a folder is not followed, since it could lead back here. */
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && depth < DEEPEST_FOLDER)
        return load_folder(load, path, depth + 1, error);
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return load_file(load, path, error);
    pass_over(load, path, NULL,
              access(path, F_OK) == 0 ? "it is not a plain file"
                                      : "it is a broken link; restore what it leads to",
              true);
    return true;
}

typedef struct {
    const char *path;
    bool waits; /* for those before it, since one of them may make it needless */
    size_t symbol_files;
    PassedFiles passed_over;
} FolderEntry;

typedef struct {
    Load *load;
    int depth;
    FolderEntry *entries;
} FolderLoad;

static bool load_entry_apart(void *context, size_t index, Workspace *part, const Progress *progress,
                             Error *error)
{
    const FolderLoad *folder = context;
    FolderEntry *entry = &folder->entries[index];
    LoadOptions options = *folder->load->options;
    options.progress = progress;
    Load own = {part, &options, .in_folder = true,
                .takes_symbol_files = folder->load->takes_symbol_files};
    bool ok = entry->waits || load_entry(&own, entry->path, folder->depth, error);
    entry->symbol_files = own.symbol_files;
    entry->passed_over = own.passed_over;
    return ok;
}

static bool join_entry(void *context, size_t index, Error *error)
{
    const FolderLoad *folder = context;
    const FolderEntry *entry = &folder->entries[index];
    Load *load = folder->load;
    load->symbol_files += entry->symbol_files;
    for (size_t i = 0; i < entry->passed_over.count; i++) {
        const PassedFile *file = &entry->passed_over.items[i];
        pass_over(load, file->path, file->name, file->refusal, file->is_blank);
        ARRAY_LAST(load->passed_over).foreign = file->foreign;
        ARRAY_LAST(load->passed_over).format = file->format;
    }
    return !entry->waits || load_entry(load, entry->path, folder->depth, error);
}

static bool load_folder(Load *load, const char *path, int depth, Error *error)
{
    bool ok = true;
    if (load_search(load, path, &ok, error))
        return ok;
    struct dirent **listed = NULL;
    int count = scandir(path, &listed, is_visible, alphasort);
    if (count < 0)
        return error_set(error, "%s: cannot list: %s; check its permissions", path,
                         strerror(errno));
    FolderLoad folder = {load, depth, xcalloc((size_t)count, sizeof(FolderEntry))};
    Arena paths = {0};
    Map stems = {0};
    for (int i = 0; i < count; i++) {
        const char *child = arena_printf(
            &paths, "%s%s%s", path, slice_ends(slice_of(path), "/") ? "" : "/", listed[i]->d_name);
        Slice stem = copies_stem_of(child);
        uint32_t *namesake = map_slot(&stems, map_hash_bytes(stem.data, stem.len, 0));
        folder.entries[i] = (FolderEntry){child, .waits = *namesake != NO_ID};
        *namesake = 0;
        free(listed[i]);
    }
    LoadJobs jobs = {(size_t)count, load_entry_apart, join_entry, &folder};
    ok = together_load(load->workspace, &jobs, load->options->progress, error);
    for (int i = 0; i < count; i++)
        ARRAY_FREE(folder.entries[i].passed_over);
    map_free(&stems);
    arena_free(&paths);
    free(folder.entries);
    free(listed);
    return ok;
}

bool load_path(Workspace *workspace, const char *path, const LoadOptions *options, Error *error)
{
    struct stat status;
    size_t before = workspace->inputs.count;
    ARRAY_PUSH(workspace->arguments,
               (Argument){arena_strdup(&workspace->arena, path), options->as_base});
    Load load = {.workspace = workspace, .options = options, .first_input = before};
    load.in_folder = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    bool ok = load.in_folder ? load_folder(&load, path, 1, error) : load_file(&load, path, error);
    if (ok && workspace->inputs.count == before && load.symbol_files && strcmp(path, "-") != 0) {
        ARRAY_FREE(load.passed_over);
        load = (Load){workspace, options, .in_folder = load.in_folder, .takes_symbol_files = true,
                      .first_input = before};
        ok = load.in_folder ? load_folder(&load, path, 1, error) : load_file(&load, path, error);
    }
    copies_remove(workspace, before);
    ok = ok && passed_over_report(&load.passed_over, workspace, before, path, error);
    ARRAY_FREE(load.passed_over);
    return ok;
}

typedef struct {
    const Argument *paths;
    const LoadOptions *options;
} PathsLoad;

static bool load_path_apart(void *context, size_t index, Workspace *part, const Progress *progress,
                            Error *error)
{
    const PathsLoad *load = context;
    LoadOptions options = *load->options;
    options.as_base = load->paths[index].is_base;
    options.progress = progress;
    return load_path(part, load->paths[index].path, &options, error);
}

/* A pipe is not read before its turn: that could wait for ever, and hold back an earlier error. */
static bool may_block(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

bool load_paths(Workspace *workspace, const Argument *paths, size_t count,
                const LoadOptions *options, Error *error)
{
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        for (end = first + 1; end < count && !may_block(paths[end].path);)
            end++;
        LoadJobs jobs = {end - first, load_path_apart,
                         .context = &(PathsLoad){paths + first, options}};
        ok = together_load(workspace, &jobs, options->progress, error);
    }
    return ok;
}
