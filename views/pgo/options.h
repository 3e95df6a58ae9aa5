#pragma once

#include "model/pgo/profile.h"
#include "views/page/options.h"

#define PGO_HOW_TO_RECORD                                                                          \
    "The runtime writes one only when the program exits normally, not when a capture is stopped "  \
    "or "                                                                                          \
    "the program is killed. Record with `clrlens collect --profile pgo`, or the "                  \
    "provider " PROFILE_PROVIDER                                                                   \
    "; for a short run set DOTNET_TieredPGO_InstrumentOnlyHotCode=0 and DOTNET_TC_CallCounting=0"

extern const Option OPTION_PGO_GROUP, OPTION_GIT, OPTION_PIN, OPTION_PGO_HISTORY, OPTION_COLLECTED;
extern const Option OPTION_COLLECTED_BUILD, OPTION_BUILD_DATE;
