/* Serves a site on a free port of 127.0.0.1, from a process of its own that ends when we do. */
#pragma once

#include <sys/types.h>

#include "model/core/error.h"

typedef struct {
    pid_t pid;
    int missing; /* a socket that gets the path of each file that was not found */
    const char *host;
} PageServer;

/* `folder` and `script` are those of a ServedSite. After a success, server_stop must follow. */
bool server_start(PageServer *server, const char *folder, const char *script, Arena *arena,
                  Error *error);
/* Gives the first path that was asked for in vain, or NULL. */
const char *server_stop(PageServer *server, Arena *arena);
