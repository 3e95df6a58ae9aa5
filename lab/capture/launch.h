/* A command whose runtimes wait for us before they run any managed code. */
#pragma once

#include <sys/types.h>

#include "lab/capture/port.h"
#include "lab/files/scratch.h"

typedef struct {
    pid_t pid;       /* 0 when nothing was started */
    Scratch *folder; /* holds the socket */
    Text setting;    /* the variable that leads runtimes to it, as NAME=VALUE */
    Cleanup ending;
} Launch;

/* NULL on failure. */
Listener *launch_listen(Launch *launch, Error *error);
/* The command gets a session of its own, so that Ctrl-C reaches us alone and rundown can follow.
 * Its standard output goes to the descriptor `output`. */
bool launch_start(Launch *launch, char *const *command, const Listener *listener, int output,
                  Error *error);
/* Notes in the status whether the command has ended, and how. */
void launch_check(const Launch *launch, CaptureStatus *status);
/* Takes over the port, which may be NULL. With `ends_it`, or if the command still runs, it ends
 * with all that it started. Otherwise what it left running goes on, and a process of ours stays for
 * as long, to resume the runtimes that start there. */
void launch_finish(Launch *launch, Port *port, bool ends_it, CaptureStatus *status);
