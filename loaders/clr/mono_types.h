/* Mono joins a nested type to its outer one with a dot, as it joins a type to its namespace.
 * The other types of the trace tell which dot is which. */
#pragma once

#include "model/core/map.h"
#include "model/core/names.h"

/* Starts as all zeros. */
typedef struct {
    Names *names;
    Map known; /* the names that are types */
    Text marked;
} MonoTypes;

void mono_types_add(MonoTypes *types, Slice type);
/* Ns.Outer.Inner<int> gives Ns.Outer+Inner<int> once Ns.Outer was added. The result is valid
 * until the next call. */
Slice mono_types_mark_nesting(MonoTypes *types, Slice type);
void mono_types_free(MonoTypes *types);
