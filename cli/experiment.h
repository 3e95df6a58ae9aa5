#pragma once

#include "cli/tools.h"

extern const Tool experiment_tool;
