/* Spells the types and signatures of an image as profiles do. */
#pragma once

#include "loaders/clr/metadata/image.h"
#include "model/core/map.h"

/* What the parts of a signature start with. */
enum {
    ELEMENT_POINTER = 0x0F,
    ELEMENT_BYREF = 0x10,
    ELEMENT_VALUE_TYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_TYPE_VARIABLE = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_INSTANCE = 0x15,
    ELEMENT_FUNCTION = 0x1B,
    ELEMENT_VECTOR = 0x1D,
    ELEMENT_METHOD_VARIABLE = 0x1E,
    ELEMENT_REQUIRED_MODIFIER = 0x1F,
    ELEMENT_OPTIONAL_MODIFIER = 0x20,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
};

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

/* Parts of a signature, for those who walk one themselves. */
const char *type_names_of_element(unsigned element); /* System.Int32; NULL unless it is one byte */
/* The reverse, or 0. A plain name is as in a plain signature. */
unsigned type_names_element_of(Slice name, bool plain);
Token type_names_outer(TypeNames *types, Token type); /* NO_ID when the type is not nested */
Token type_names_read_token(Cursor *signature);
void type_names_add_array_shape(Text *out, Cursor *signature);
