#pragma once

#include "views/page/lines.h"

/* Shows the lines over the whole screen until the user goes back. False when we must quit. */
bool pager_show(const Lines *lines);
