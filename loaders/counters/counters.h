/* What `dotnet-counters collect` writes. */
#pragma once

#include "loaders/format.h"

extern const Format counters_csv_format, counters_json_format;
