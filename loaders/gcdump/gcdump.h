#pragma once

#include "loaders/format.h"

extern const Format gcdump_format;
