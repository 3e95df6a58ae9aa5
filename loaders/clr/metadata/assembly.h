/* One assembly on disk, with its types by name. */
#pragma once

#include "loaders/clr/metadata/type_names.h"
#include "loaders/source/portable_pdb.h"

typedef enum { ASSEMBLY_UNREAD, ASSEMBLY_READY, ASSEMBLY_UNUSABLE } AssemblyState;

/* Start it with the path, and the rest zeroed. It must not move once it is read. */
typedef struct Assembly {
    const char *path;
    uint32_t level; /* equal for the files that lie equally deep under one given path */
    bool has_rival; /* one of them has its name and other bytes */
    AssemblyState state;
    NameId name, build; /* as a Module has them */
    char *bytes;
    Arena arena;
    Image image;
    TypeNames types;
    Map type_by_name; /* a TypeDef, or the AssemblyRef that the type is forwarded to */
    PortablePdb *pdb; /* NULL until it is asked for */
} Assembly;

/* False for a native library, a damaged file and a reference assembly, whose IL is not real. */
bool assembly_read(Assembly *assembly, Names *names);
/* Only its bytes, which it then owns. None when the file cannot be read. */
Slice assembly_read_bytes(Assembly *assembly);
void assembly_free(Assembly *assembly);
NEVER_NULL ManagedSymbols *assembly_symbols(const MethodIl *il);

/* A TypeDef, an AssemblyRef or NO_ID. */
Token assembly_type(const Assembly *assembly, Slice name);
bool assembly_is_value_type(Assembly *assembly, Token type);
/* 0 when the type has no method of that name, or several. */
Token assembly_only_method(const Assembly *assembly, Token type, Slice member);
Lookup assembly_find_method(Assembly *assembly, Token type, Slice member,
                            const ProfileMethod *method, MethodIls *out);
