#include "cli/pgo_loading.h"

#include "lab/git/profile_git.h"
#include "loaders/clr/metadata/assemblies.h"
#include "views/pgo/view.h"

/* A baseline is often a copy from outside the repository, so only a subject has to be in one. */
static bool ask_about_profiles(Workspace *workspace, bool with_history, const Progress *progress,
                               Error *error)
{
    bool any_subject = false;
    bool any_answer = false;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        Error cause;
        if (!input->profile)
            continue;
        bool ok = git_ask_about_file(input->path, with_history && !input->is_base, progress,
                                     &workspace->git, &cause);
        if (!ok && !input->is_base)
            *error = cause;
        any_subject |= !input->is_base;
        any_answer |= ok && !input->is_base;
    }
    return any_answer || !any_subject;
}

bool pgo_loading_run(Workspace *workspace, const Arguments *arguments, const Progress *progress,
                     Error *error)
{
    const Query *query = &arguments->query;
    const char *pin = query_text(query, &OPTION_PIN);
    workspace->assemblies = assemblies_new_store(workspace->names);
    if (pin)
        return git_ask_about_pin(pin, &workspace->git, error);
    bool with_history = arguments->view != &pgo_view || query_has(query, &OPTION_PGO_HISTORY);
    return !query_has(query, &OPTION_GIT) ||
           ask_about_profiles(workspace, with_history, progress, error);
}
