/* Tables of Windows Performance Analyzer, copied from it or written by wpaexporter. */
#pragma once

#include "loaders/format.h"

extern const Format wpa_format;
