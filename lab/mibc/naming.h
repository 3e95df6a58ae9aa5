/* Gives the types and methods of one profile their tokens in the file being written. */
#pragma once

#include "lab/mibc/signature.h"
#include "model/pgo/assemblies.h"

/* Why something cannot be written. */
typedef enum {
    GAP_NONE,
    GAP_NO_ASSEMBLY, /* the profile does not name it in full, and its assembly is not at hand */
    GAP_NOT_IN_ASSEMBLY,
    GAP_NO_ARGUMENTS,
    GAP_DYNAMIC,
    GAP_DAMAGED,
    GAP_OTHER_CODE, /* another profile has it too, with counters that do not add up with these */
    GAP_COUNT
} NamingGap;

/* Start each signature with the writer, and the rest zeroed. */
typedef struct {
    Signature owner, signature;
    Signature arguments; /* of a generic method, without their count */
    uint32_t arity;
    Slice member;
    bool is_guess; /* which assembly some type of its signature is in */
    bool has_code_hash;
    uint32_t code_hash;
    NameId wanted; /* after a gap, the assembly that would close it; 0 when unknown */
} NamedMethod;

typedef struct ProfileNaming ProfileNaming;
struct ProfileNaming {
    NamingGap (*method)(ProfileNaming *self, const ProfileMethod *method, NamedMethod *out);
    /* Of the handle of a slot. */
    NamingGap (*target)(ProfileNaming *self, uint32_t handle, NamedMethod *out);
    NamingGap (*type)(ProfileNaming *self, uint32_t handle, Signature *out, NameId *wanted);
    /* May be NULL. The methods that ran without getting a profile; false past the last. */
    bool (*next_other)(ProfileNaming *self, ProfileMethod *out);
    void (*free)(ProfileNaming *self);
};

/* `given` may be NULL. */
typedef struct {
    AssemblyStore *store;
    AssemblySet *given;
} NamingFiles;

NEVER_NULL ProfileNaming *naming_of_mibc(const Profile *profile);
NEVER_NULL ProfileNaming *naming_of_trace(const Profile *profile, NamingFiles files);
NEVER_NULL ProfileNaming *naming_of_dump(const Profile *profile, NamingFiles files);
