#pragma once

#include "tui/session.h"

/* Draws the whole screen; curses sends only what changed. The caller refreshes. */
void screen_draw(Session *session);
/* Replaces the last line. With `typed`, the cursor is left after it, and `note` goes to the right.
 */
void screen_draw_footer(const char *label, const char *typed, const char *note);
