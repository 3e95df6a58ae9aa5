/* A strip of activity over time. */
#pragma once

#include "views/page/page.h"

int timeline_cells(void);                           /* at the screen's width */
int timeline_draw(const Timeline *timeline, int y); /* returns how many lines it took */
