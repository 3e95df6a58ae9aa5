/* The processes that a command has started, found by a variable that they inherit, since a process
 * can leave its group and outlive its parent. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *mark; /* "NAME=" and how its value starts; anything else finds none by that */
    pid_t group;      /* its members count even without the mark; 0 for none */
} Descendants;

bool descendants_include(Descendants descendants, pid_t pid); /* and it is alive */
pid_t descendants_any(Descendants descendants);               /* one that is alive, or 0 */
/* SIGTERM, and SIGKILL for those that are left after the grace. Returns when they are gone. */
void descendants_end(Descendants descendants, double grace_ms);
