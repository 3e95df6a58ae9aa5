/* Runs a page in headless Chromium, as child_run runs a command. */
#pragma once

#include "lab/process/child.h"

typedef struct {
    const char *path;  /* absolute: a page, or a folder with an index.html */
    const char *query; /* empty, or from its ? on */
} BrowserPage;

/* The request's words start the browser, and its variables go to the page too. `take_line` gets
 * the lines of the page's console, and the run succeeds when the watcher has enough. */
ChildResult browser_run(const ChildRequest *request, BrowserPage page, Arena *arena);
