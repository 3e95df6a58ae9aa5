/* The IL of compiled assemblies, which a loader reads when it is asked for. */
#pragma once

#include "model/core/error.h"
#include "model/pgo/profile.h"
#include "model/source/sequence_points.h"

enum { CLAUSE_FILTER = 1 };

typedef struct {
    uint32_t flags, try_offset, try_length, handler_offset, handler_length, filter_offset;
} IlClause;

/* Valid as long as the store that it came from. */
typedef struct {
    const uint8_t *code;
    uint32_t size, max_stack;
    const IlClause *clauses;
    uint32_t clause_count;
    bool is_awaited; /* the profile names it by what awaiting its task gives */
    uint32_t token;
    NameId build;              /* of its assembly, as a Module has it */
    struct Assembly *assembly; /* the loader's */
} MethodIl;

typedef ARRAY(MethodIl) MethodIls;

typedef enum {
    LOOKUP_FOUND,
    LOOKUP_NO_ASSEMBLY, /* for a method without an assembly's name: none of them has its type */
    LOOKUP_UNREADABLE,
    LOOKUP_SEVERAL_BUILDS,
    LOOKUP_NO_TYPE,
    LOOKUP_NO_METHOD,
    LOOKUP_NO_BODY,
} Lookup;

struct AssemblyCode;

typedef struct AssemblySet AssemblySet;
struct AssemblySet {
    /* Appends every method that the profile may mean: some forms cannot tell all apart. `home` gets
     * the assembly that has its type, if one does. */
    Lookup (*find)(AssemblySet *self, const ProfileMethod *method, MethodIls *out, NameId *home);
    /* The PDB beside or within the assembly that has this IL. Never NULL. */
    ManagedSymbols *(*symbols)(const MethodIl *il);
    /* What the assembly of that name holds. `code` is set with LOOKUP_FOUND. */
    Lookup (*find_code)(AssemblySet *self, NameId name, const struct AssemblyCode **code);
};

typedef struct AssemblyStore AssemblyStore;
struct AssemblyStore {
    /* The assemblies in these folders and files; of two with one name, the one in the earlier path
     * or nearer its top. The store owns the set. NULL on failure. */
    AssemblySet *(*open)(AssemblyStore *self, const char *const *paths, size_t count, Error *error);
    void (*free)(AssemblyStore *self);
};
