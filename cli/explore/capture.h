/* From the explorer: pick a process, record it, and land in the result. */
#pragma once

#include "tui/explorer.h"

extern const ExplorerKey capture_key; /* its context is the Arguments */
