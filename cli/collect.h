#pragma once

#include "cli/tools.h"

extern const Tool collect_tool;
