/* Names the source method behind code that the C# compiler generated. */
#pragma once

#include "model/trace/code.h"

/* Shop.<>c.<Total>b__3_0(Order) gives "Shop.Total [lambda]", and Shop.<Load>d__5.MoveNext() gives
 * "Shop.Load [state machine]". False, with nothing appended, for any other name. */
bool source_name_spell(Text *out, Slice name, NameParts parts, NameParts *source_parts);
/* Appends Shop.Total or Shop.Total [lambda]: without namespace or parameters. */
void source_name_add_short(Text *out, Slice name, NameParts parts);
/* Appends a name, or a part of one, with * for each number that a generator gave out in passing:
 * lambda_method5, <Run>b__3_0, <>c__DisplayClass3_0, rowAddr@4550. True if it had any. */
bool source_name_without_numbers(Text *out, Slice name);
