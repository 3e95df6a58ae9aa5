#include "lab/process/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/core/arena.h"

/* So that a closed pipe or a limit on file size fails a write, as a full disk does. */
static void set_write_signals(void (*action)(int))
{
    signal(SIGPIPE, action);
    signal(SIGXFSZ, action);
}

void spawn_prepare(void)
{
    /* The next file would take a closed one's number, and get our messages. Opened the wrong way
     * round, it still fails when it is used. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    set_write_signals(SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, no exit status could be had */
}

void spawn_restore_signals(void)
{
    set_write_signals(SIG_DFL);
}

bool spawn_pipe(int ends[2])
{
    if (pipe(ends) != 0) {
        ends[0] = ends[1] = -1;
        return false;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

void spawn_detach(const char *name, int kept, int also_kept)
{
    setsid();
    prctl(PR_SET_NAME, name);
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; open_files && (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != kept && fd != also_kept && fd != dirfd(open_files))
            close(fd);
    }
    if (open_files)
        closedir(open_files);
}

void *spawn_shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        alloc_fail();
    return memory;
}

int spawn_reap(pid_t child)
{
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}
