/* Finds in a method's metadata and IL what keeps crossgen2 from compiling it. */
#pragma once

#include "loaders/clr/metadata/assembly.h"
#include "model/coverage/assembly_code.h"

MethodDefinition obstacles_of_method(Assembly *assembly, Token method);
