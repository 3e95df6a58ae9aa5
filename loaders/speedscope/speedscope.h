/* The two formats that `dotnet-trace convert` writes. */
#pragma once

#include "loaders/format.h"

extern const Format speedscope_format, chromium_format;
