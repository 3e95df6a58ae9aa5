/* Finds the IL of profiled methods in folders of assemblies. */
#pragma once

#include "model/pgo/assemblies.h"

/* Touches no file until a set is opened, and reads an assembly when it is first needed. */
NEVER_NULL AssemblyStore *assemblies_new_store(Names *names);
