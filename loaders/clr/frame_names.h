/* The spellings of code that other tools pass on from the runtime. */
#pragma once

#include "model/trace/trace.h"

/* The file name without .dll, .exe or .ni.dll. */
Slice frame_module_of_path(Slice path);
/* A tier as a perf map or TraceEvent names it. CODE_UNKNOWN when it is not one. */
CodeKind frame_kind_of_tier(Slice name);
/* The frame for a symbol that is either native or, as in a perf map, managed:
 * "instance void [Assembly] Type::Member(parameters)[Tier]". `image` is the file that holds it. */
VersionId frame_of_symbol(Trace *trace, uint32_t process, Slice symbol, NameId image);
/* The same as a method that is not yet part of the trace, and the kind of its code. */
Method method_of_symbol(Trace *trace, Slice symbol, NameId image, CodeKind *kind);
/* For crossgen2's "System.Int32 Ns.Type::Member(System.String, Ns.Order)", which names no assembly
 * and no result if that is void. False when the symbol is no such name. */
bool method_of_r2rmap_symbol(Trace *trace, Slice symbol, NameId image, Method *method);

/* Whether a frame starts with "module!". The "!" of a signature or of operator!= does not count. */
bool frame_has_module(Slice text);

typedef struct {
    CodeKind tier;      /* when the file gives it apart from the name; otherwise CODE_UNKNOWN */
    bool may_be_csharp; /* a managed name with no trace of IL syntax is kept as it is */
} FrameHints;

/* The frame for any tool's text: module!function with an optional [Tier] before or after the
 * function, a perf map's symbol, a bare name, or one of the many spellings of "no name". */
VersionId frame_of_text(Trace *trace, uint32_t process, Slice text, FrameHints hints);
/* The frame for a name that is known to be managed: Ns.Type.Member(parameters). */
VersionId frame_of_managed_name(Trace *trace, uint32_t process, Slice name, NameId assembly,
                                CodeKind kind);
/* Whether a function's name only says that there is none: ?, [unknown], 0x7ff1. */
bool frame_is_unresolved(Slice symbol);
