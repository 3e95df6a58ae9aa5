/* Lists the precompiled methods of assemblies, from their own images or from a composite one. */
#pragma once

#include "loaders/clr/metadata/assembly.h"
#include "model/coverage/assembly_code.h"

typedef struct R2rCode R2rCode;
typedef struct R2rComposite R2rComposite;

/* Start it with the first three, and the rest zeroed. */
typedef struct {
    Names *names;
    Assembly *(*assembly_named)(void *context, NameId name); /* NULL when it is not at hand */
    void *context;
    ARRAY(R2rCode *) codes;
    ARRAY(R2rComposite *) composites;
} R2rReader;

/* The reader owns the result, and reads each assembly once. */
const AssemblyCode *r2r_code_of(R2rReader *reader, Assembly *assembly);
void r2r_code_free(R2rReader *reader);
