#pragma once

#include "cli/tools.h"

extern const Tool harness_tool;
