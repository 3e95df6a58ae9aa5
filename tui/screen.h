#pragma once

#include "tui/session.h"

/* Draws the whole screen; curses sends only what changed. The caller refreshes. */
void screen_draw(Session *session);
/* Replaces the last line. With `typed`, the cursor is left after it, and `note` goes to the right.
 */
void screen_draw_footer(const char *label, const char *typed, const char *note);
/* On the last line. They are ASCII, as in "Enter open  q quit": a key, its job, and two blanks. */
void screen_draw_keys(const char *hints);
