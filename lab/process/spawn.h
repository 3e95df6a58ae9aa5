/* What every starter of a process needs. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Sets right the signals and standard descriptors that we inherited. Call it first of all. */
void spawn_prepare(void);
/* For a child, before exec: heeds again the signals that we ignore. */
void spawn_restore_signals(void);
/* Neither end outlives an exec. On failure both are -1, and errno says why. */
bool spawn_pipe(int ends[2]);
/* For a fork that will not exec: leaves our session, takes a name, and closes every descriptor but
 * two, so that nobody who reads our output waits for it. */
void spawn_detach(const char *name, int kept, int also_kept);
/* Zeroed, and the same in every later fork. munmap frees it. */
void *spawn_shared_memory(size_t size);
/* Waits for a child to end, and gives its status. */
int spawn_reap(pid_t child);
