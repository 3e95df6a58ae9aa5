/* Spells a managed method as C# does, from the runtime's IL-style names. */
#pragma once

#include "model/trace/code.h"

typedef struct {
    Slice type;        /* Ns.Outer`1+Inner[System.__Canon] */
    Slice member;      /* MoveNext */
    Slice parameters;  /* class System.String,int32; without the parentheses */
    bool no_signature; /* the input does not give the parameters */
    bool mono;         /* Mono's "int" is 32 bits; CoreCLR's is a native integer */
} RawMethodName;

/* Appends Ns.Outer<__Canon>.Inner.MoveNext(string, int). */
NameParts method_name_spell(Text *out, const RawMethodName *raw);
/* Appends a type as a parameter list spells it: Dictionary<string, Order>[]. */
void method_name_spell_type(Text *out, Slice type);
/* What the last pair of parentheses holds, as in "void  (int32)". */
Slice method_name_parameters(Slice signature);
/* From .NET 11 on, a method that returns a Task or a ValueTask has a second form for callers that
 * await it: "int32(bool)" beside "Task`1<int32>(bool)". Both may lack their parameters. */
bool method_signature_is_awaited(Slice awaited, Slice declared);
/* Splits Ns.Type.Member(parameters) or Ns.Type::Member(parameters). The result borrows `text`. */
RawMethodName method_name_split(Slice text);

/* Without generic arguments: List<int>.Add(int) gives List.Add(int). */
void method_name_without_arguments(Text *out, Slice name);
bool method_name_is_of_framework(Slice name);
/* The parameters count only when the pattern holds a "("; generic arguments may be left out. */
bool method_name_matches(const char *pattern, Slice name, NameParts parts);
