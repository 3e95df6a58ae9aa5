#pragma once

#include "cli/tools.h"

extern const Tool ps_tool;
