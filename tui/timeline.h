/* A strip of activity over time, on which a range is chosen. */
#pragma once

#include "tui/session.h"

void timeline_draw(const Timeline *timeline, int y);
void timeline_choose(Session *session);
