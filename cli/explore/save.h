#pragma once

#include "tui/explorer.h"

/* Saves what is open as a study or a bundle. */
extern const ExplorerKey save_key;
