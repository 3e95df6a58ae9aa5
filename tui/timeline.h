/* A strip of activity over time. */
#pragma once

#include "views/page/page.h"

int timeline_cells(void); /* at the screen's width */
void timeline_draw(const Timeline *timeline, int y);
