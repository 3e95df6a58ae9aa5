/* Names the methods of an R2R image. Its signatures extend ECMA-335's: a part of one can switch to
 * the tokens of another assembly. */
#pragma once

#include "loaders/clr/metadata/type_names.h"
#include "model/coverage/assembly_code.h"

typedef struct R2rModules R2rModules;
struct R2rModules {
    /* The module that a signature means by this number; 0 is its own. NULL when it is not at hand.
     */
    TypeNames *(*at)(R2rModules *self, uint32_t number);
    Names *names;
};

/* `token` is a MethodDef or a MemberRef, and `type` may be 0 for the one that declares it. */
void r2r_names_of_token(TypeNames *module, Token token, NameId type, CompiledMethod *method);
/* Moves past a method's signature. False, with the cursor still sound, when the method's assembly
 * is not at hand. */
bool r2r_names_read(R2rModules *modules, Cursor *signature, CompiledMethod *method);
