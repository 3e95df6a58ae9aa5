/* The spellings of code that other tools pass on from the runtime. */
#pragma once

#include "model/trace.h"

/* The file name without .dll, .exe or .ni.dll. */
Slice module_name_of_path(Slice path);
/* A tier as a perf map or TraceEvent names it. CODE_UNKNOWN when it is not one. */
CodeKind code_kind_of_tier_name(Slice name);
/* The frame for a symbol that is either native or, as in a perf map, managed:
 * "instance void [Assembly] Type::Member(parameters)[Tier]". `image` is the file that holds it. */
VersionId frame_of_symbol(Trace *trace, uint32_t process, Slice symbol, NameId image);
