/* A command whose runtimes wait for us before they run any managed code. */
#pragma once

#include <sys/types.h>

#include "lab/ipc/listener.h"
#include "model/live.h"

typedef struct {
    pid_t pid;   /* 0 when nothing was started */
    Text folder; /* private, and holds the socket */
} Launch;

/* NULL on failure. */
Listener *launch_listen(Launch *launch, Error *error);
/* The command gets a session of its own, so that Ctrl-C reaches us alone and rundown can follow.
 * Its standard output goes to the descriptor `output`. */
bool launch_start(Launch *launch, char *const *command, const Listener *listener, int output,
                  Error *error);
/* Notes in the status whether the command has ended, and how. */
void launch_check(const Launch *launch, CaptureStatus *status);
/* With `ends_it`, ends the command and its children. The listener must be closed first. */
void launch_finish(Launch *launch, bool ends_it, CaptureStatus *status);
