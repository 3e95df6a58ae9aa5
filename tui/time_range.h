/* Lets the user choose a range on the timeline. */
#pragma once

#include "tui/session.h"

void time_range_choose(Session *session);
