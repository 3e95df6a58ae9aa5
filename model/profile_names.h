/* The three forms of a profile spell types differently. These reduce them to what all can say. */
#pragma once

#include "model/core/text.h"

/* From the runtime's "instance class Ns.T  (value class V,int32)" to "instance Ns.T(V,int32)":
 * no modifiers or array bounds, and every function pointer is "fnptr ()". */
void profile_plain_signature(Text *out, Slice signature);
/* Ns.Outer+Inner[Ns.A+B] gives Inner[B], since trace events leave outer types out. */
void profile_type_without_outer(Text *out, Slice type);
/* Without generic arguments. */
Slice profile_type_definition(Slice type);
/* A type, a list of types, or a method of a histogram, as C# spells it without namespaces. */
void profile_spell_handle(Text *out, Slice handle);
