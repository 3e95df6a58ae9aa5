#pragma once

#include "views/page/options.h"
#include "views/page/page.h"

#define NATIVE_COMMAND "native"
#define SYMBOLS_COMMAND "symbols"

extern const Option OPTION_NATIVE_MODULE, OPTION_NATIVE_FUNCTION, OPTION_NATIVE_MECHANISMS;
extern const Option OPTION_NATIVE_TIER, OPTION_NATIVE_AGAINST;
extern const Option OPTION_NATIVE_INLINED, OPTION_SYMBOLS_MISSING, OPTION_SYMBOLS_ADDRESS;

/* Leads to its instructions. `module` may be empty. */
void native_jump_to_function(Jump *jump, const char *module, const char *function);
