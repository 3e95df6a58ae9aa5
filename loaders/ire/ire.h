/* The report of instructions-retired-explorer: shares by method and tier. */
#pragma once

#include "loaders/format.h"

extern const Format ire_format;
