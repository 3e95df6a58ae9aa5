#pragma once

#include "views/page/options.h"

extern const Option OPTION_HARDWARE_STEP, OPTION_HARDWARE_INCLUSIVE;
