/* Every view, by its command. */
#pragma once

#include "views/page/view.h"

extern const View *const views[]; /* ends with NULL; the overview is first */

const View *registry_view(const char *command); /* NULL when absent */
/* The page of the query's command, or NULL. */
Page *registry_build(const Workspace *workspace, const Query *query, Error *error);
/* Whether an input fills one of the views that have this digit. */
bool registry_pane_has_data(const Workspace *workspace, char digit);
