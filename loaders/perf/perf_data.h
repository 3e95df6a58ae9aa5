#pragma once

#include "loaders/format.h"

extern const Format perf_data_format;
