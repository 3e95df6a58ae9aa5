/* BenchmarkDotNet's JSON reports: full, brief and compressed, from version 0.9.9. */
#pragma once

#include "loaders/format.h"

extern const Format bdn_format;
