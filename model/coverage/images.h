/* What a trace shows of each module's R2R code, and the file that holds that code. */
#pragma once

#include "model/coverage/assembly_code.h"
#include "model/coverage/coverage.h"
#include "model/coverage/traced_method.h"

typedef enum {
    FILE_NOT_SOUGHT,
    FILE_MATCHES,
    FILE_MISSING,
    FILE_DAMAGED,
    FILE_SEVERAL_BUILDS,
    FILE_OTHER_BUILD,
    FILE_OTHER_R2R, /* the same IL, but not the R2R code that ran */
    FILE_LACKS_COMPOSITE,
} FileFit;

typedef struct {
    IdList methods;
    size_t bound;         /* methods with R2R code */
    size_t passed_over;   /* ordinary methods that never had any, and whose code was not rejected */
    bool has_ngen;        /* precompiled another way, as on Tizen */
    size_t without_r2r;   /* all that never had any, but for those made at run time */
    bool is_of_framework; /* it lies in a shared framework, which the user does not compile */
    bool is_from_framework; /* its file was found there, and not among those given */
    FileFit fit;
    uint64_t base;            /* of the image in memory; 0 when unknown */
    const char *path;         /* of the file that was tried; may be NULL */
    const AssemblyCode *code; /* NULL unless the file matches */
} ModuleImage;

typedef struct {
    const Coverage *coverage;
    ModuleImage *modules;      /* one for each of the trace's */
    uint8_t *runs_without_r2r; /* an Answer for each process: was it switched off? */
    bool is_tiered;
    InstructionSets held; /* what code that ran assumed, so the processor is like that */
} ModuleImages;

ModuleImages module_images_of(const Coverage *coverage);
/* Finds the files of the modules that have a method without R2R code, or else of all. Those of a
 * shared framework are also sought where the trace found them. */
void module_images_find(ModuleImages *images, AssemblyStore *store, AssemblySet *set, bool all);
void module_images_free(ModuleImages *images);

/* The nth entry of the image that may be the method's; NULL past the last. A trace does not tell
 * the instantiations of a generic method apart. */
const CompiledMethod *module_images_entry(const ModuleImages *images, MethodId method, size_t nth);
/* For each method of the module's file, whether the trace shows it bound. Free the result. */
NEVER_NULL Answer *module_images_new_uses(const ModuleImages *images, uint32_t module);
/* Whether the runtime of that process loads images of this format; MAYBE for an unknown one. */
Answer module_images_runtime_loads(const Trace *trace, uint32_t process, unsigned format);
