#include "lab/process/descendants.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "model/core/clock.h"

/* A process in a call that cannot be interrupted may outlast even SIGKILL. */
enum { LOOK_MS = 10, KILL_PATIENCE_MS = 2000 };

static bool has_mark(pid_t pid, const char *mark, Arena *arena)
{
    for (Slice rest = file_of_process((uint64_t)pid, "environ", arena); rest.len;
         rest = slice_from(rest, strlen(rest.data) + 1))
        if (slice_starts(rest, mark))
            return true;
    return false;
}

static bool is_live_member(pid_t pid, pid_t group, Arena *arena)
{
    if (getpgid(pid) != group)
        return false;
    Slice status = file_of_process((uint64_t)pid, "stat", arena);
    status = slice_from(status, slice_find_last(status, ')'));
    return status.len && !slice_starts(status, ") Z");
}

bool descendants_include(Descendants descendants, pid_t pid)
{
    Arena arena = {0};
    bool includes = pid > 0 && pid != getpid() &&
                    ((descendants.group && is_live_member(pid, descendants.group, &arena)) ||
                     (descendants.mark && strchr(descendants.mark, '=') &&
                      has_mark(pid, descendants.mark, &arena)));
    arena_free(&arena);
    return includes;
}

/* Signal 0 only looks, and stops at the first. */
static pid_t signal_each(Descendants descendants, int number)
{
    DIR *processes = opendir("/proc");
    pid_t found = 0;
    for (const struct dirent *entry = NULL;
         processes && (number || !found) && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (descendants_include(descendants, pid) && kill(pid, number) == 0)
            found = pid;
    }
    if (processes)
        closedir(processes);
    return found;
}

pid_t descendants_any(Descendants descendants)
{
    /* One that is in the middle of an exec has no environment to read. */
    pid_t found = signal_each(descendants, 0);
    if (!found)
        poll(NULL, 0, LOOK_MS);
    return found ? found : signal_each(descendants, 0);
}

void descendants_end(Descendants descendants, double grace_ms)
{
    double until = clock_ms() + grace_ms;
    if (signal_each(descendants, SIGTERM))
        signal_each(descendants, SIGCONT); /* a stopped process heeds nothing else */
    while (descendants_any(descendants) && clock_ms() < until + KILL_PATIENCE_MS) {
        if (clock_ms() >= until)
            signal_each(descendants, SIGKILL);
        poll(NULL, 0, LOOK_MS);
    }
}
