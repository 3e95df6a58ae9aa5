/* Spells the types and signatures of an image as profiles do. */
#pragma once

#include "loaders/clr/metadata/image.h"
#include "model/core/map.h"

/* Start it with the image and the names, and the rest zeroed. */
typedef struct {
    const Image *image;
    Names *names;
    Map full_names; /* by token */
    Map outer_types;
    bool knows_outer_types;
    bool failed; /* some token or signature made no sense */
    Text text;
} TypeNames;

void type_names_free(TypeNames *types);
/* Ns.Outer`1+Inner[System.Int32], of a TypeDef, a TypeRef or a TypeSpec. */
NameId type_full_name(TypeNames *types, Token type);
/* The assembly that a TypeRef, or the TypeSpec made from one, refers to. 0 when there is none. */
NameId type_assembly(TypeNames *types, Token type);
/* The generic arguments of a MethodSpec, with commas between them. */
NameId type_names_of_method_spec(TypeNames *types, Token method);
/* As profile_plain_signature spells it. Valid until the next call. */
Slice type_names_plain_signature(TypeNames *types, Cursor signature);
/* For ProfileMethod.exact_signature. */
uint64_t type_names_exact_signature(TypeNames *types, Cursor signature);
