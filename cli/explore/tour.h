#pragma once

#include "cli/tools.h"

extern const Tool tour_tool;
