/* The signature of a type or a method in the file being written. */
#pragma once

#include "lab/mibc/metadata_writer.h"
#include "loaders/clr/metadata/type_names.h"

#define CORE_LIBRARY "System.Private.CoreLib"

enum { DEEPEST_SIGNATURE = 64 };

/* Start it with the writer, and the rest zeroed. */
typedef struct {
    MetadataWriter *writer;
    Text bytes;
    uint64_t key;      /* equal when two differ only in which facade of a type they name */
    IdList assemblies; /* that it names, in order */
    Token first_type;
    bool failed;
} Signature;

void signature_free(Signature *signature);
void signature_add_number(Signature *signature, uint32_t number); /* an element, or a count */
/* `element` is a class, a value type or a modifier, and `type` a TypeRef.
 */
void signature_add_type(Signature *signature, unsigned element, Token type);
void signature_add_array_shape(Signature *signature, uint32_t rank);
/* Fails a signature that is too deep or too long, as one is that refers to itself. */
bool signature_may_descend(Signature *signature, int depth);

/* Of Ns.Outer`1+Inner. */
Token signature_type_named(MetadataWriter *writer, Slice assembly, Slice name);
/* By its name; `element` says whether it is a class. A built-in type becomes its own element. */
void signature_add_named_type(Signature *signature, unsigned element, Slice assembly, Slice name);
/* The token of a whole type: a TypeRef where one is enough. 0 when the signature failed. */
Token signature_type_token(Signature *type);

/* Each takes over what an image says. */
void signature_copy_token(Signature *signature, TypeNames *from, Token type);
void signature_copy_type(Signature *signature, TypeNames *from, Cursor *type);
void signature_copy_method(Signature *signature, TypeNames *from, Cursor method);
