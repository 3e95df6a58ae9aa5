/* A socket that runtimes connect to: unix:PATH, tcp://HOST:PORT or ws://HOST:PORT/PATH. */
#pragma once

#include "lab/ipc/link.h"

typedef struct {
    int fd;
    Arena arena;
    const char *address;     /* with the port that it got */
    const char *socket_path; /* NULL unless it is a Unix socket */
    bool exposed;            /* other machines can reach it */
    bool is_web;
    WebPolicy policy;
} Listener;

/* Without a host it listens on loopback. Borrows `origins`. NULL on failure. */
Listener *listener_open(const char *url, const char *const *origins, Error *error);
Link *listener_accept(Listener *listener); /* NULL when nobody waits */
void listener_close(Listener *listener);   /* accepts NULL; its links must be freed first */
