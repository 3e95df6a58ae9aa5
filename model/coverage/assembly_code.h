/* What an assembly on disk says of its precompiled code. A loader reads it when it is asked for. */
#pragma once

#include "model/pgo/assemblies.h"

/* What code assumes of the processor: a bit for each set, by its number in the R2R format. */
typedef struct {
    uint64_t present, absent;
} InstructionSets;

typedef struct {
    ProfileMethod names; /* only those */
    uint32_t token;      /* in the assembly that the names give; 0 when unknown */
    uint32_t address;    /* of its code in the image; 0 when the image has only its profile */
    InstructionSets assumes;
    bool checks_others; /* it holds only while types or methods of other assemblies are unchanged */
    bool has_profile;   /* the compiler had profile data for it, and embedded that */
} CompiledMethod;

/* What keeps crossgen2 from compiling a method. */
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_NO_IL,
    OBSTACLE_AGGRESSIVE_OPTIMIZATION,
    OBSTACLE_BYPASS_ATTRIBUTE,
    OBSTACLE_INSTRUCTION_SET_ATTRIBUTE,
    OBSTACLE_ALWAYS_THROWS,
    OBSTACLE_SYNCHRONIZED,
    OBSTACLE_TAIL_CALL,
    OBSTACLE_PASSES_VECTOR, /* to a method that it calls */
    OBSTACLE_USES_VECTORS,
} Obstacle;

typedef struct {
    Slice member; /* empty when the assembly has no such method */
    uint32_t il_size;
    Obstacle obstacle;
} MethodDefinition;

typedef enum {
    IMAGE_IL_ONLY,
    IMAGE_R2R,
    IMAGE_LACKS_COMPOSITE, /* its code is in a file that is missing, or of another build */
    IMAGE_DAMAGED,
} ImageState;

/* Valid as long as the store that it came from. */
typedef struct AssemblyCode AssemblyCode;
struct AssemblyCode {
    const char *path;
    NameId name, build; /* as a Module has them */
    ImageState state;
    NameId composite; /* the name of the file that has its code, if another does */
    unsigned format;  /* the major version */
    bool is_partial;
    bool has_profiles;             /* of some method */
    bool shares_bubble;            /* it was compiled together with other assemblies */
    InstructionSets assumes;       /* or else none of its code is used */
    ARRAY(CompiledMethod) methods; /* by rising token */
    MethodDefinition (*define)(const AssemblyCode *self, uint32_t token);
    bool (*has_type)(const AssemblyCode *self, Slice name); /* Ns.Outer`1+Inner */
};

/* The methods with this token are a run of `count`, which may be none. Some may be of other
 * assemblies. */
const CompiledMethod *assembly_code_of_token(const AssemblyCode *code, uint32_t token,
                                             size_t *count);
/* Whether a signature in the runtime's spelling passes or returns a SIMD vector or an Int128, whose
 * calling convention may change with the runtime. */
bool assembly_code_passes_vector(Slice signature);
