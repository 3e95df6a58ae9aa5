/* The runtimes that connect to us. One is chosen to be traced, and the rest are resumed. */
#pragma once

#include "lab/ipc/listener.h"
#include "model/capture/live.h"

typedef struct Port Port;

/* Takes over the listener. Chooses the first runtime, or with `name` the first local process of
 * that name. The status gets its pid, and a count of the others and of refused clients. */
NEVER_NULL Port *port_new(Listener *listener, const char *name, CaptureStatus *status);
void port_free(Port *port);    /* accepts NULL */
void port_abandon(Port *port); /* the same, but its socket stays for a fork that serves it */
/* For that fork: forgets every connection, and from now on resumes every runtime. Returns the one
 * descriptor that it still needs. */
int port_turn_to_resuming(Port *port);

void port_watch(const Port *port, PollSet *set);
void port_pump(Port *port);
bool port_has_runtime(const Port *port);
pid_t port_process(const Port *port); /* the chosen runtime's; 0 when it is not a local one */
bool port_is_web(const Port *port);
/* A connection on which the chosen runtime waits for a command, or NULL. The caller frees it. */
Link *port_take(Port *port);
/* Resumes the chosen runtime, once it has a connection to spare. True when that is done. */
bool port_resume(Port *port);
