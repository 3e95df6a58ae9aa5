#include "cli/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/bundle_parts.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "cli/output_file.h"
#include "cli/pgo_loading.h"
#include "cli/study_loading.h"
#include "loaders/io/spool.h"
#include "loaders/study/study.h"
#include "views/study/view.h"

/* For the help: the parser knows -o by itself. */
static const Option output_option = {"output", VALUE_TEXT, "FILE",
                                     .help = "the new bundle; also -o"};

static bool seal_judged(BundleWriter *writer, Workspace *workspace, struct timespec loaded,
                        Sealed *sealed, Error *error)
{
    Query query = {.command = study_view.command};
    query_set(&query, &OPTION_TOP, "0");
    Page *page = view_build(workspace, &query, error);
    query_free(&query);
    const char *study_member = NULL;
    /* The pages come first, since symbols are read as pages need them. */
    bool ok = page && seal_exports(writer, page, error) &&
              seal_files(writer, workspace, loaded, &study_member, &sealed->file_count, error);
    if (ok) {
        cJSON *manifest = manifest_of(page, study_member);
        sealed->status = page_status(page);
        ok = bundle_finish(writer, manifest, sealed->digest, error);
        cJSON_Delete(manifest);
    }
    page_free(page);
    return ok;
}

static bool seal_here(BundleWriter *writer, Slice text, const char *name, const Progress *progress,
                      Sealed *sealed, Error *error)
{
    struct timespec loaded;
    clock_gettime(CLOCK_REALTIME, &loaded);
    Workspace *workspace = workspace_new();
    Study *study = study_parse(text, name, error);
    bool ok =
        ((study && load_study(workspace, study, &(LoadOptions){.progress = progress}, error)) ||
         error_at(error, name)) &&
        load_for_pgo(workspace, &(Arguments){.query.command = study_view.command}, progress,
                     error) &&
        seal_judged(writer, workspace, loaded, sealed, error);
    workspace_free(workspace);
    return ok;
}

/* It works in the study's folder, so that the path to that cannot reach the bytes. */
bool seal_study(Slice text, const char *study_path, const char *bundle_path,
                const Progress *progress, Sealed *sealed, Error *error)
{
    BundleWriter *writer = bundle_create(bundle_path, progress, error);
    if (!writer)
        return false;
    const char *slash = strrchr(study_path, '/');
    char *folder = xstrndup(study_path, slash ? (size_t)(slash - study_path) + 1 : 0);
    int home = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = !slash || chdir(folder) == 0 ||
              error_set(error, "%s: cannot enter: %s", folder, strerror(errno));
    ok = ok && seal_here(writer, text, study_path + strlen(folder), progress, sealed, error);
    if (home >= 0 && fchdir(home) != 0)
        ok = error_set(error, "cannot return to the working folder: %s", strerror(errno));
    if (home >= 0)
        close(home);
    free(folder);
    bundle_free(writer);
    return ok;
}

static bool check_usage(const Arguments *arguments, Error *error)
{
    if (arguments->paths.count != 1 || arguments->paths.items[0].is_base || arguments->program ||
        !arguments->output || strcmp(arguments->output, "-") == 0)
        return error_set(error, "usage: clrlens bundle STUDY -o FILE");
    if (arguments->writer && arguments->writer != writer_named("text") &&
        arguments->writer != writer_named("json"))
        return error_set(error, "`clrlens bundle` writes --format text or json");
    const char *path = arguments->paths.items[0].path;
    if (study_kind_of(path, false) == BUNDLE_FILE)
        return error_set(error, "%s: is a bundle already; `clrlens check` verifies it", path);
    return access(path, R_OK) != 0 || study_kind_of(path, true) == STUDY_FILE ||
           error_set(error, "%s: is not a study; write one, or open this and press S", path);
}

static void write_result(const Arguments *arguments, const Sealed *sealed)
{
    if (arguments->writer == writer_named("json")) {
        Text path = {0};
        json_add_string(&path, slice_of(arguments->output));
        printf("{\"schema\": 1, \"command\": \"bundle\", \"status\": \"none\", \"inputs\": [],\n"
               " \"summary\": {\"path\": %s, \"digest\": \"%s\", \"files\": %zu, "
               "\"study_status\": \"%s\"},\n \"rows\": [], \"verdicts\": [], \"warnings\": []}\n",
               text_str(&path), sealed->digest, sealed->file_count, status_name(sealed->status));
        text_free(&path);
        return;
    }
    Lines lines = {0};
    lines_add_fact(&lines, "Sealed", "%s, with %zu files", arguments->output, sealed->file_count);
    lines_add_fact(&lines, "Status", "%s", status_name(sealed->status));
    lines_add_fact(&lines, "Digest", "%s", sealed->digest);
    write_lines(&lines, "", stdout);
    lines_free(&lines);
}

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_usage(arguments, &error))
        return report_error(&error);
    const char *path = arguments->paths.items[0].path;
    Study *study = study_read(path, &error);
    if (!study) {
        error_at(&error, path);
        return report_error(&error);
    }
    spill_columns();
    Sealed sealed = {0};
    LoudProgress progress;
    bool ok = seal_study(study->text, path, arguments->output, loud_progress_start(&progress),
                         &sealed, &error);
    loud_progress_end(&progress);
    study_free(study);
    if (ok)
        write_result(arguments, &sealed);
    return ok && output_close(&(OutputFile){.stream = stdout}, &error) ? 0 : report_error(&error);
}

static const Option *const options[] = {&output_option, NULL};

const Tool bundle_tool = {
    .command = "bundle",
    .arguments = "STUDY -o FILE",
    .purpose = "seal a study, its files and its verdicts in one file that replays",
    .options = options,
    .run = run,
};
