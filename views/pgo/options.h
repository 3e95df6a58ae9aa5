#pragma once

#include "views/page/options.h"

extern const Option OPTION_PGO_GROUP, OPTION_GIT, OPTION_PIN, OPTION_PGO_HISTORY, OPTION_COLLECTED;
extern const Option OPTION_COLLECTED_BUILD, OPTION_BUILD_DATE;
