#pragma once

#include "views/page/options.h"

extern const Option OPTION_CSE_BENCHMARK, OPTION_CSE_SHOW, OPTION_CSE_DIFF, OPTION_REQUIRE_WIN;
extern const Option OPTION_REQUIRE_FINISHED;
