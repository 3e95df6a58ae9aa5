#pragma once

#include "views/page/options.h"

#define NATIVE_COMMAND "native"
#define SYMBOLS_COMMAND "symbols"

extern const Option OPTION_NATIVE_MODULE, OPTION_NATIVE_FUNCTION, OPTION_NATIVE_MECHANISMS;
extern const Option OPTION_NATIVE_INLINED, OPTION_SYMBOLS_MISSING, OPTION_SYMBOLS_ADDRESS;
