#pragma once

#include "views/page/options.h"

extern const Option OPTION_COVERAGE_GROUP, OPTION_COVERAGE_WITHIN, OPTION_COVERAGE_STATUS;
