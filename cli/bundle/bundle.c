#include "cli/bundle/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/bundle/exports.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "cli/output_file.h"
#include "cli/pgo_loading.h"
#include "cli/study_loading.h"
#include "lab/bundle/gather.h"
#include "lab/bundle/manifest.h"
#include "loaders/io/spool.h"
#include "loaders/study/study.h"
#include "views/registry.h"
#include "views/study/gates.h"
#include "views/study/sealed.h"
#include "views/study/view.h"

/* For the help: the parser knows -o by itself. */
static const Option output_option = {"output", VALUE_TEXT, "FILE",
                                     .help = "the new bundle; also -o"};

static Page *judge(const Workspace *workspace, Error *error)
{
    Query query = {.command = study_view.command};
    query_set(&query, &OPTION_TOP, "0");
    Page *page = registry_build(workspace, &query, error);
    query_free(&query);
    return page;
}

static bool seal_page(BundleWriter *writer, const Page *page, struct timespec loaded,
                      SealedContents *sealed, Error *error)
{
    Paths named = {0};
    Paths assemblies = {0};
    study_named_paths(page->workspace->study, &sealed->arena, &named);
    study_option_paths(page->workspace->study, &sealed->arena, &assemblies);
    GatherRequest request = {
        {named.items, named.count}, {assemblies.items, assemblies.count}, loaded};
    const char *study_member = NULL;
    /* The pages come first, since symbols are read as pages need them. */
    bool ok = bundle_seal_exports(writer, page, error) &&
              bundle_gather(writer, page->workspace, &request, &study_member, sealed, error);
    if (ok) {
        sealed->status = verdicts_status(&page->verdicts);
        cJSON *manifest =
            bundle_manifest(page->workspace, study_member, sealed->status, study_outcomes(page));
        ok = bundle_finish(writer, manifest, sealed->digest, error);
        cJSON_Delete(manifest);
    }
    ARRAY_FREE(named);
    ARRAY_FREE(assemblies);
    return ok;
}

/* Even the names of files that are not sealed stay out. */
static void forget_passed_over(Notes *notes)
{
    size_t kept = 0;
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i].id, INPUT_PASSED_OVER) != 0)
            notes->items[kept++] = notes->items[i];
    notes->count = kept;
}

static bool seal_judged(BundleWriter *writer, Workspace *workspace, struct timespec loaded,
                        SealedContents *sealed, Error *error)
{
    forget_passed_over(&workspace->notes);
    Page *whole = judge(workspace, error);
    if (!whole)
        return false;
    Study study;
    Workspace narrow = bundle_narrow(workspace, study_paths_read(whole), &study);
    Page *lean = narrow.inputs.count < workspace->inputs.count ? judge(&narrow, error) : NULL;
    /* An input can count without being shown, as when --subject is a number. */
    bool ok = seal_page(writer, lean && study_outcomes_agree(lean, whole) ? lean : whole, loaded,
                        sealed, error);
    page_free(lean);
    page_free(whole);
    return ok;
}

static bool seal_here(BundleWriter *writer, Slice text, const char *name, const Progress *progress,
                      SealedContents *sealed, Error *error)
{
    struct timespec loaded;
    clock_gettime(CLOCK_REALTIME, &loaded);
    Workspace *workspace = workspace_new();
    Study *study = study_parse(text, name, error);
    bool ok = ((study &&
                study_loading_run(workspace, study, &(LoadOptions){.progress = progress}, error)) ||
               error_at(error, name)) &&
              pgo_loading_run(workspace, &(Arguments){.query.command = study_view.command},
                              progress, error) &&
              seal_judged(writer, workspace, loaded, sealed, error);
    workspace_free(workspace);
    return ok;
}

/* It works in the study's folder, so that the path to that cannot reach the bytes. */
bool bundle_seal_study(Slice text, const char *study_path, const char *bundle_path,
                       const Progress *progress, SealedContents *sealed, Error *error)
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
           error_set(error, "%s: is not a study; write one, or open this and press W", path);
}

static bool write_result(const Arguments *arguments, const SealedContents *sealed, Error *error)
{
    Page *page = study_sealed_page(sealed, arguments->output, &arguments->query);
    writer_write(arguments->writer ? arguments->writer : writer_named("text"), page, stdout);
    for (size_t i = 0; i < page->warnings.count; i++)
        console_warn(page->warnings.items[i].text);
    page_free(page);
    return output_close(&(OutputFile){.stream = stdout}, error);
}

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_usage(arguments, &error))
        return console_report_error(&error);
    const char *path = arguments->paths.items[0].path;
    Study *study = study_read(path, &error);
    if (!study) {
        error_at(&error, path);
        return console_report_error(&error);
    }
    spool_columns();
    SealedContents sealed = {0};
    LoudProgress progress;
    bool ok = bundle_seal_study(study->text, path, arguments->output,
                                loud_progress_start(&progress), &sealed, &error);
    loud_progress_end(&progress);
    study_free(study);
    ok = ok && write_result(arguments, &sealed, &error);
    sealed_contents_free(&sealed);
    return ok ? 0 : console_report_error(&error);
}

static const Option *const options[] = {&output_option, NULL};

const Tool bundle_tool = {
    .command = "bundle",
    .arguments = "STUDY -o FILE",
    .purpose = "pack a study, its inputs and its verdicts into one file to check later",
    .options = options,
    .run = run,
    .never_replaces = true,
};
