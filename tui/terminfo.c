#include "tui/terminfo.h"

#include <curses.h>
#include <term.h>
#include <unistd.h>

bool terminfo_knows_terminal(void)
{
    int status = 0;
    return setupterm(NULL, STDOUT_FILENO, &status) == OK && del_curterm(cur_term) == OK;
}
