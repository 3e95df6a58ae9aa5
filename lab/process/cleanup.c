#include "lab/process/cleanup.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lab/process/spawn.h"

static void wait_for_end_of(pid_t parent)
{
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, SIGUSR1);
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    for (int number = 0; getppid() == parent;)
        sigwait(&wake, &number);
}

Cleanup cleanup_at_end(void (*work)(const void *context), const void *context)
{
    /* A signal to our whole group must not end the waiter too. */
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    pid_t parent = getpid();
    pid_t waiter = fork();
    if (waiter == 0) {
        spawn_detach("clr-cleanup", -1, -1);
        wait_for_end_of(parent);
        work(context);
        _exit(0);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return (Cleanup){waiter > 0 ? waiter : 0};
}

void cleanup_cancel(Cleanup *cleanup)
{
    if (cleanup->waiter && kill(cleanup->waiter, SIGKILL) == 0)
        spawn_reap(cleanup->waiter);
    cleanup->waiter = 0;
}
