/* Turns the runtime's spelling of signatures and types back into metadata. */
#pragma once

#include "lab/mibc/signature.h"

typedef struct {
    Slice assembly, name; /* Ns.Outer`1+Inner */
    bool is_value_type;
} TypeDefinition;

typedef struct TypeFinder TypeFinder;
struct TypeFinder {
    /* Completes the definition, whose assembly may be empty. In a signature the name of a nested
     * type lacks its outer types. */
    bool (*find)(TypeFinder *self, TypeDefinition *type, bool is_of_signature);
};

/* Of "instance value class Ns.T`1<!0>  (int32&,class Inner[])". The text does not say how many
 * generic arguments the method has. A function pointer fails it. */
void spelled_add_method(Signature *out, Slice text, uint32_t arity, TypeFinder *finder);
/* Of Ns.T`1+Inner[System.Int32][], in which a type may have its assembly after a comma, if an
 * argument then has brackets of its own. `assembly` is that of the outermost, or empty. */
void spelled_add_type(Signature *out, Slice text, Slice assembly, TypeFinder *finder);
