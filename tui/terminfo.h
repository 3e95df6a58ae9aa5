/* Kept apart, since term.h makes macros of words such as `lines` and `tone`. */
#pragma once

#include <stdbool.h>

bool terminfo_knows_terminal(void); /* the one that TERM names */
