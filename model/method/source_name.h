/* Names the source method behind code that the C# compiler generated. */
#pragma once

#include "model/trace/code.h"

/* Shop.<>c.<Total>b__3_0(Order) gives "Shop.Total [lambda]", and Shop.<Load>d__5.MoveNext() gives
 * "Shop.Load [state machine]". False, with nothing appended, for any other name. */
bool source_name_spell(Text *out, Slice name, NameParts parts, NameParts *source_parts);
