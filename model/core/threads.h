/* Threads that work beside the main one. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The processors that this process may run on, or CLRLENS_THREADS. At least 1. */
size_t threads_usable(void);
void threads_use_one(void); /* from now on, where memory counts for more than time */
/* Runs it on the usable processors at once, up to 8, and waits. The runs share out the work. */
void threads_run(void *(*run)(void *context), void *context);
/* The thread takes no signals, so they reach the one that waits for them. False if there is none
 * to be had. */
bool threads_start(pthread_t *thread, void *(*run)(void *context), void *context);
