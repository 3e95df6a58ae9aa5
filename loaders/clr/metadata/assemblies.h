/* Finds the IL of profiled methods in folders of assemblies. */
#pragma once

#include "loaders/clr/metadata/assembly.h"

/* Touches no file until a set is opened, and reads an assembly when it is first needed. */
NEVER_NULL AssemblyStore *assemblies_new_store(Names *names);

/* Each takes a set of such a store, and gives NULL unless just one assembly fits. */
Assembly *assemblies_named(AssemblySet *self, NameId name);
Assembly *assemblies_with_type(AssemblySet *self, Slice type);
