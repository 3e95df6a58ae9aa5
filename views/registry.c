#include "views/registry.h"

#include "views/overview/view.h"
#include "views/study/view.h"
#include "views/subjects.h"

const View *const views[] = {&overview_view, SUBJECT_VIEWS, &study_view, NULL};

const View *registry_view(const char *command)
{
    return view_among(views, command);
}

Page *registry_build(const Workspace *workspace, const Query *query, Error *error)
{
    const View *view = registry_view(query->command);
    if (!view)
        error_set(error, "there is no command '%.200s'; `clrlens --help` lists them",
                  query->command);
    return view ? view_build(view, workspace, query, error) : NULL;
}
