#include "cli/explore/save.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/bundle/bundle.h"
#include "cli/loading.h"
#include "lab/files/files.h"
#include "lab/files/new_file.h"
#include "loaders/study/study.h"
#include "tui/control.h"
#include "views/study/draft.h"
#include "views/study/gates.h"
#include "views/study/sealed.h"

#define DRAFT_NAME "saved-study.json"

typedef struct {
    Arena arena;
    const char *folder; /* absolute; the study's paths start here */
    const char *path;   /* to save to */
    const char *study_path;
    Text study;
    SealedContents sealed;
} Saving;

/* A link keeps its own name, which other files and options may refer to. */
static const char *absolute(Saving *saving, const char *path, Error *error)
{
    struct stat status;
    if (!loading_check_readable_again(path, error))
        return NULL;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    const char *slash = strrchr(path, '/');
    const char *name = is_folder ? "" : slash ? slash + 1 : path;
    const char *folder = is_folder ? path : arena_copy(&saving->arena, path, (size_t)(name - path));
    const char *real = file_real_path(*folder ? folder : ".", &saving->arena);
    const char *whole =
        real ? arena_printf(&saving->arena, "%s%s%s", real, *name ? "/" : "", name) : NULL;
    if (!real)
        error_set(error, "%s: %s; check the path", folder, strerror(errno));
    return whole;
}

static const char *relative(void *context, const char *path, Error *error)
{
    Saving *saving = context;
    const char *whole = absolute(saving, path, error);
    return whole ? study_path_between(saving->folder, whole, &saving->arena) : NULL;
}

static bool write_study(Saving *saving, Error *error)
{
    Study *study = study_parse(text_slice(&saving->study), saving->path, error);
    bool ok = study && study_check_gates(study, error);
    study_free(study);
    return ok && new_file_save(saving->path, text_slice(&saving->study),
                               (NewFileRules){.is_durable = true}, error);
}

/* It leaves the workspace alone, and is an edit only to show its progress. */
static bool write_bundle(void *context, Workspace *workspace, const Progress *progress,
                         Error *error)
{
    Saving *saving = context;
    return bundle_seal_study(text_slice(&saving->study), saving->study_path, saving->path, progress,
                             &saving->sealed, error);
}

/* A bundle's study stands beside the first input, wherever the bundle goes. */
static bool draft_study(Explorer *explorer, Saving *saving, const char *hypothesis, bool for_bundle,
                        Error *error)
{
    const Workspace *workspace = explorer_workspace(explorer);
    const char *beside =
        absolute(saving, for_bundle ? workspace->arguments.items[0].path : saving->path, error);
    if (!beside)
        return false;
    saving->folder = file_folder(beside, &saving->arena);
    saving->study_path = arena_printf(&saving->arena, "%s/" DRAFT_NAME, saving->folder);
    return study_draft(&(Draft){workspace, explorer_query(explorer), hypothesis, relative, saving},
                       &saving->study, error);
}

static void show_sealed(Explorer *explorer, const Saving *saving)
{
    explorer_cover(explorer,
                   study_sealed_page(&saving->sealed, saving->path, &(Query){.command = "bundle"}),
                   "Esc back  / search");
    explorer_wait(explorer, "\r", EXPLORER_FOREVER);
    explorer_uncover(explorer);
    explorer_say(explorer, "Wrote the bundle %s. Its digest is %s", saving->path,
                 saving->sealed.digest);
}

static void save_as(Explorer *explorer, Saving *saving)
{
    const Study *study = explorer_workspace(explorer)->study;
    bool as_bundle = !slice_ends(slice_of(saving->path), ".json");
    Error error = {""};
    Text hypothesis = {0};
    bool ok = true;
    if (study) {
        text_add_slice(&saving->study, study->text);
        saving->study_path = study_resolve(study, study->file_name, &saving->arena);
        ok = as_bundle ||
             error_set(&error, "This is a study already: edit %s, or save it as a bundle.",
                       saving->study_path);
    } else {
        ok = explorer_ask(explorer, "Hypothesis (optional): ", &hypothesis) &&
             draft_study(explorer, saving, text_str(&hypothesis), as_bundle, &error);
    }
    text_free(&hypothesis);
    if (!ok || (!as_bundle && !write_study(saving, &error)))
        explorer_say(explorer, "%s", error.message);
    else if (!as_bundle)
        explorer_say(explorer, "Saved the study %s; `clrlens check` runs its gates.", saving->path);
    else if (explorer_edit_workspace(explorer, write_bundle, saving))
        show_sealed(explorer, saving);
}

static void run(Explorer *explorer, void *context)
{
    const Workspace *workspace = explorer_workspace(explorer);
    Text path = {0};
    if (!workspace->arguments.count)
        explorer_say(explorer, "Nothing is open, so there is nothing to save.");
    else if (workspace->study && workspace->study->seal)
        explorer_say(explorer, "This is a bundle already. To share it, copy its file.");
    else if (explorer_ask(explorer,
                          workspace->study
                              ? "Save the study and its inputs as a bundle named: "
                              : "Save as (NAME.json: a study; other names: a bundle): ",
                          &path) &&
             path.len) {
        Saving saving = {.path = text_str(&path)};
        save_as(explorer, &saving);
        text_free(&saving.study);
        sealed_contents_free(&saving.sealed);
        arena_free(&saving.arena);
    }
    text_free(&path);
}

const ExplorerKey save_key = {MEANS_SAVE,
                              .help = "save what is open as a study, which lists the inputs and "
                                      "gates, or as a bundle, which holds the files too",
                              .run = run};
