/* Follows and steers a CSE search from the explorer. The search is a process of its own. */
#pragma once

#include "tui/explorer.h"

extern const ExplorerKey search_start_key, search_pause_key, search_stop_key, search_queue_key;

/* Keeps the workspace's results folders up to date, for as long as a runner holds one. */
void explore_follow_searches(Explorer *explorer);
