/* What xperf prints with `-a dumper` and with `-a profile -detail`. */
#pragma once

#include "loaders/format.h"

extern const Format xperf_dumper_format;
extern const Format xperf_profile_format;
