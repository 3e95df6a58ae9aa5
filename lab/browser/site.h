/* What a browser gets for a request: a file of one folder, the page's script, or a refusal. */
#pragma once

#include "model/core/text.h"

typedef struct {
    const char *folder; /* absolute, and without links */
    const char *host;   /* 127.0.0.1:PORT */
    const char *script; /* served as PAGE_SCRIPT_PATH */
} ServedSite;

typedef struct {
    Text response;
    int file;      /* its bytes follow the response; -1 for none */
    Slice missing; /* the path in the request, if no such file is served */
} SiteAnswer;

/* The real path of the file that is served for a decoded `path`, which starts with a slash. NULL
 * when there is none, when it is hidden, or when a link leads out of the folder. */
const char *site_find(const char *folder, const char *path, Arena *arena);
SiteAnswer site_answer(const ServedSite *site, Slice head);
void site_answer_free(SiteAnswer *answer);
