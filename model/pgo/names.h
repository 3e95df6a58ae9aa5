/* The three forms of a profile spell types differently. These reduce them to what all can say. */
#pragma once

#include "model/core/text.h"

/* From the runtime's "instance class Ns.T  (value class V,int32)" to "instance Ns.T(V,int32)":
 * no modifiers or array bounds, and every function pointer is "fnptr ()". */
void profile_plain_signature(Text *out, Slice signature);
/* Ns.Outer+Inner[Ns.A+B] and Inner#token[B] give Inner[B], which is all that every trace says. */
void profile_type_without_outer(Text *out, Slice type);
/* Whether two lists of generic arguments differ only where one leaves an outer type out. */
bool profile_arguments_may_agree(Slice a, Slice b);
/* The same for the values of two slots, which have a token where that may be so of their type. */
bool profile_slots_may_agree(Slice a, Slice b);
/* Up to the next bracket or comma, which it drops. */
Slice profile_take_type_name(Slice *text);
/* Without generic arguments. */
Slice profile_type_definition(Slice type);
/* A type, a list of types, or a method of a histogram, as C# spells it without namespaces. */
void profile_spell_handle(Text *out, Slice handle);
