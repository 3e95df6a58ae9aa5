/* The explorer only looks. Whatever acts is handed to it, and steers it through tui/control.h. */
#pragma once

#include "model/core/progress.h"
#include "views/page/view.h"

typedef struct Session Explorer;

typedef struct {
    KeyMeaning meaning;
    const char *command; /* the one view that has this key; NULL for all */
    bool hinted;         /* the last line offers it */
    const char *help;
    void (*run)(Explorer *explorer, void *context);
} ExplorerKey;

/* What the explorer can do beyond looking. Its functions get `context`. */
typedef struct {
    /* A fresh workspace, or NULL. */
    Workspace *(*reload)(void *context, const Progress *progress, Error *error);
    void (*reloaded)(Explorer *explorer);             /* may be NULL */
    const ExplorerKey *const *keys;                   /* ends with NULL */
    void (*start)(Explorer *explorer, void *context); /* before the first key; may be NULL */
    void *context;
    bool *went_back; /* if given, Esc with nothing left to undo ends the explorer, and sets it */
} ExplorerActions;

/* Takes over the workspace. Fails only before the screen is touched. */
bool explorer_run(Workspace *workspace, const Query *query, const ExplorerActions *actions,
                  Error *error);
