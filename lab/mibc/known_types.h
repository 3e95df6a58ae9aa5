/* Places the types of a signature in assemblies, by the types that a trace names elsewhere. */
#pragma once

#include "lab/mibc/spelled.h"

typedef struct {
    NameId assembly, name;
    uint32_t next; /* with the same short name */
} KnownType;

typedef struct {
    TypeFinder base;
    Names *names;
    ARRAY(KnownType) types;
    Map first_by_short_name, seen;
    Map assembly_by_namespace; /* 0 when it is in several */
    NameId assembly;           /* of the method at hand */
    bool has_guessed;          /* a type was placed by its namespace, or by the end of its name */
} KnownTypes;

KnownTypes known_types_start(Names *names);
void known_types_add(KnownTypes *known, NameId assembly, NameId name); /* either may be 0 */
void known_types_free(KnownTypes *known);
