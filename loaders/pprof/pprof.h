#pragma once

#include "loaders/format.h"

extern const Format pprof_format;
