/* The decoration that Microsoft's compilers put on public symbols. */
#pragma once

#include "model/native/module.h"

/* Appends the name as a procedure's record spells it: Scope::Name, with no parameters. False, for
 * templates and operators, which stay as they are. */
bool decoration_remove(Text *out, const char *symbol, InstructionSet machine);
/* Appends the symbol that this one may be a second name for, with no folding. */
bool decoration_alias_of(Text *out, const char *symbol);
