/* The top of the screen: the title, the tabs, and the options in force. */
#pragma once

#include "tui/session.h"
#include "tui/terminal.h"

/* Returns the rows used. Unless a cover hides the tabs, it sets the room that is left beside them.
 */
int header_draw(const Session *session, Area *beside_tabs);
/* The cursor's place in a long list. It is drawn after the list, whose height it needs. */
void header_draw_position(const Session *session, Area area);
