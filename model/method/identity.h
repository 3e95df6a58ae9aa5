/* Whether two names, as C# spells them, mean one method. Each form leaves something out: the
 * parameters, a method's generic arguments, or the outer types of a parameter. */
#pragma once

#include "model/trace/code.h"

typedef enum {
    IDENTITY_OTHER,
    IDENTITY_POSSIBLE, /* they agree in all that both say, and one says less */
    IDENTITY_SAME,
} Identity;

Identity method_identity(Slice a, Slice b);
/* Appends what every form says: Ns.Outer.Inner.Method, without arguments of any kind. */
void method_identity_path(Text *out, Slice name);
/* Appends a text that is equal for one method in all forms that give its parameters in full. */
void method_identity_key(Text *out, Slice name);
