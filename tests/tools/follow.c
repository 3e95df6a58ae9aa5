/* An explorer with followers, for the screen tests. usage: follow FIFO */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tui/control.h"

static bool count(Explorer *explorer, void *context)
{
    static int ticks;
    explorer_say(explorer, "Tick %d", ++ticks);
    return ticks < 3;
}

static bool echo(Explorer *explorer, void *context)
{
    char text[32] = "";
    if (read(*(int *)context, text, sizeof text - 1) > 0)
        explorer_say(explorer, "Heard %s", text);
    return true;
}

static void leave_word(void *context)
{
    if (write(*(int *)context, "abandoned", sizeof "abandoned" - 1) < 0)
        perror("follow");
}

static void follow_timer(Explorer *explorer, void *context)
{
    explorer_follow(explorer, (Follower){20, -1, count, leave_word, context});
}

static void follow_fifo(Explorer *explorer, void *context)
{
    explorer_follow(explorer, (Follower){0, *(int *)context, echo, leave_word, context});
}

int main(int argc, char **argv)
{
    static const ExplorerKey key = {'F', "overview", "follow", "follow the FIFO", follow_fifo};
    Error error;
    int fifo = argc == 2 ? open(argv[1], O_RDWR | O_CLOEXEC) : -1;
    ExplorerActions actions = {
        .keys = (const ExplorerKey *const[]){&key, NULL}, .start = follow_timer, .context = &fifo};
    return fifo < 0 ||
           !explorer_run(workspace_new(), &(Query){.command = "overview"}, &actions, &error);
}
