#include "views/registry.h"

#include "views/overview/view.h"
#include "views/page/inputs.h"
#include "views/study/view.h"
#include "views/subjects.h"

const View *const views[] = {&overview_view, SUBJECT_VIEWS, &study_view, NULL};

const View *registry_view(const char *command)
{
    return view_among(views, command);
}

bool registry_pane_has_data(const Workspace *workspace, char digit)
{
    for (const View *const *at = views; digit && *at; at++) {
        const View *view = *at;
        if (view->digit == digit &&
            (view->suits ? inputs_any(workspace, view->suits)
                         : !view->is_offered || view->is_offered(workspace)))
            return true;
    }
    return false;
}

Page *registry_build(const Workspace *workspace, const Query *query, Error *error)
{
    const View *view = registry_view(query->command);
    if (!view)
        error_set(error, "there is no command '%.200s'; `clrlens --help` lists them",
                  query->command);
    return view ? view_build(view, workspace, query, error) : NULL;
}
