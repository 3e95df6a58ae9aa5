/* The names that NativeAOT gives to the functions that it compiles from managed methods. */
#pragma once

#include "model/trace/trace.h"

/* Appends Ns.Type.Method for Assembly_Ns_Type__Method. A symbol has no parameters, and does not say
 * which of its underscores were dots. `image` is the program's name. False for any other symbol. */
bool aot_name_spell(Text *out, Slice symbol, Slice image, NameParts *parts);
/* Whether only a NativeAOT image has this symbol. */
bool aot_name_is_of_runtime(Slice symbol);
/* Makes managed methods of the functions of each NativeAOT image. Their raw names stay. */
void aot_name_methods(Trace *trace);
