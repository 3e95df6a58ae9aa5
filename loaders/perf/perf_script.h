/* The text that `perf script` prints. */
#pragma once

#include "loaders/format.h"

extern const Format perf_script_format;
