/* One connection with a runtime, as a stream of bytes, over a socket or a WebSocket. It never
 * blocks. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "lab/ipc/handshake.h"
#include "model/core/array.h"

typedef ARRAY(struct pollfd) PollSet;

typedef struct {
    int fd;
    Text inbox;
    bool closed;   /* nothing more will reach the inbox */
    Error refusal; /* why we closed it; empty if we did not */

    const WebPolicy *web;               /* NULL for a plain socket */
    struct wslay_event_context *frames; /* NULL until the handshake is done */
    Text wire_in, wire_out;
    size_t unframed; /* how much of wire_in the frames have taken */
    bool in_data_frame;
} Link;

/* Takes over the descriptor, and borrows the policy. */
NEVER_NULL Link *link_new(int fd, const WebPolicy *web);
Link *link_connect(const char *socket_path); /* NULL on failure, with errno set */
void link_free(Link *link);                  /* accepts NULL */

/* The process at the other end, as we see it; 0 when it is not a local one. */
pid_t link_peer(const Link *link);

void link_send(Link *link, Slice message);
void link_watch(const Link *link, PollSet *set); /* accepts NULL */
void link_pump(Link *link);                      /* moves what is ready; accepts NULL */
void link_consume(Link *link, size_t count);     /* drops it from the inbox's start */
