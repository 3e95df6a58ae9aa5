/* What the explorer shows, as the text of a study. */
#pragma once

#include "views/page/view.h"

typedef struct {
    const Workspace *workspace;
    const Query *query;     /* of every pane; its command is the one in view */
    const char *hypothesis; /* of that pane's gate; "" for none */
    /* How the study is to name a file. NULL on failure. */
    const char *(*relative)(void *context, const char *path, Error *error);
    void *context;
} Draft;

/* A gate for the pane in view, and for each other that gives a verdict. */
bool study_draft(const Draft *draft, Text *out, Error *error);
