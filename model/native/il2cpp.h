/* The names that Unity's IL2CPP gives to the C++ that it generates from managed methods. */
#pragma once

#include "model/trace/code.h"

typedef enum {
    BODY_PLAIN,
    BODY_SHARED, /* a generic body, which may serve several instantiations */
    BODY_FULLY_SHARED,
    BODY_THUNK, /* unboxes `this` for a value type's method */
    BODY_DELEGATE_STUB,
} BodyKind;

/* Type_Method[_TisArgument]..._m<hash>[suffix] */
typedef struct {
    Slice stem;
    Slice hashed; /* from the start to the end of the hash */
    Slice suffix;
    BodyKind kind;
} GeneratedName;

/* False for any other name. The result borrows `symbol`. */
bool il2cpp_parse(Slice symbol, GeneratedName *name);
/* Appends Type<>.Method<Argument>. It is a guess: a symbol has no namespace, outer type or
 * parameters, and does not say which of its underscores were dots. */
NameParts il2cpp_guess(Text *out, const GeneratedName *name);
/* Appends "System.Void Ns.List`1<T>::Add(T)" as C# spells it. False if it is no signature. */
bool il2cpp_spell_signature(Text *out, Slice signature, NameParts *parts);
/* Appends any symbol without the hashes of its method and types, which differ between builds. */
void il2cpp_without_hashes(Text *out, Slice symbol);
/* Words for a body that is not plain, or NULL. */
const char *body_kind_brief(BodyKind kind);
