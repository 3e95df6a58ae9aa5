#include "tui/busy.h"

#include <math.h>
#include <signal.h>
#include <time.h>

#include "model/core/clock.h"
#include "model/core/threads.h"
#include "tui/terminal.h"

/* Curses takes 25 ms more to tell Esc from the start of another key. */
enum { QUIET_MS = 50, LOOK_EVERY_MS = 15, SHOW_AFTER_MS = 90, SHOW_EVERY_MS = 200, BAR_WIDTH = 16 };

static struct {
    bool is_watched;
    WorkState when_cancelled;
    pthread_t watcher;
    sigset_t usual_signals;
    pthread_mutex_t lock; /* of `is_done` */
    pthread_cond_t ended;
    bool is_done;
} busy = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The handlers of these are curses' own, so they must run on the thread that is using it. */
static void mask_screen_signals(int how, sigset_t *before)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGWINCH);
    pthread_sigmask(how, &signals, before);
}

static bool ends_within(long milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += milliseconds * 1000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&busy.lock);
    while (!busy.is_done && pthread_cond_timedwait(&busy.ended, &busy.lock, &until) == 0)
        continue;
    bool is_done = busy.is_done;
    pthread_mutex_unlock(&busy.lock);
    return is_done;
}

static void show_progress(double elapsed_ms)
{
    Text text = {0};
    double share = work_share_done();
    if (work_state() != WORK_WANTED) {
        text_add(&text, "Cancelling...");
    } else {
        text_printf(&text, "Working for %.1f s (Esc cancels) ", elapsed_ms / 1e3);
        if (!isnan(share))
            lines_add_bar_to(&text, share, BAR_WIDTH);
    }
    move(LINES - 1, 0);
    clrtoeol();
    terminal_draw_text(LINES - 1, 1, COLS - 2, text_str(&text), A_NORMAL);
    refresh();
    text_free(&text);
}

static void *watch(void *context)
{
    double started = clock_ms();
    double next_show = started + SHOW_AFTER_MS;
    mask_screen_signals(SIG_UNBLOCK, NULL);
    for (long wait = QUIET_MS; !ends_within(wait); wait = LOOK_EVERY_MS) {
        bool cancels = work_state() == WORK_WANTED && terminal_wants_to_cancel();
        if (cancels)
            work_set_state(busy.when_cancelled);
        if (cancels || clock_ms() >= next_show) {
            show_progress(clock_ms() - started);
            next_show = clock_ms() + SHOW_EVERY_MS;
        }
    }
    return NULL;
}

void busy_begin(WorkState when_cancelled)
{
    work_set_state(WORK_WANTED);
    if (!terminal_is_open())
        return;
    terminal_keep_typed_keys();
    busy.when_cancelled = when_cancelled;
    busy.is_done = false;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&busy.ended, &attributes);
    pthread_condattr_destroy(&attributes);
    mask_screen_signals(SIG_BLOCK, &busy.usual_signals);
    busy.is_watched = threads_start(&busy.watcher, watch, NULL);
}

bool busy_end(void)
{
    if (!terminal_is_open())
        return true;
    pthread_mutex_lock(&busy.lock);
    busy.is_done = true;
    pthread_cond_signal(&busy.ended);
    pthread_mutex_unlock(&busy.lock);
    if (busy.is_watched)
        pthread_join(busy.watcher, NULL);
    pthread_cond_destroy(&busy.ended);
    pthread_sigmask(SIG_SETMASK, &busy.usual_signals, NULL);
    bool finished = work_state() == WORK_WANTED;
    work_set_state(WORK_WANTED);
    return finished;
}
