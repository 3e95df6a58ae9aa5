/* No event says "interpreted". Where a platform has no JIT, code made at run time must be. */
#pragma once

#include "model/trace/trace.h"

#define PLATFORM_CHOICES                                                                           \
    "wasm|browser|wasi|ios|interpreter|native|jit|desktop|linux|windows|osx|android"

/* CoreCLR can be built with an interpreter from .NET 11 on. */
enum { FIRST_WITH_INTERPRETER = 11 };

typedef enum { RUN_TIME_JITTED, RUN_TIME_INTERPRETED, RUN_TIME_EITHER } RunTimeCode;

typedef struct {
    RunTimeCode code;
    bool wasm;
    bool stated;       /* by the user, not inferred */
    const char *basis; /* what it follows from */
} Platform;

/* `stated` is one of PLATFORM_CHOICES, or NULL to infer. */
Platform platform_of(const Trace *trace, const char *stated);

static inline CodeKind platform_kind(const Platform *platform, const CodeVersion *version)
{
    bool interpreted = platform->code == RUN_TIME_INTERPRETED && code_kind_is_jitted(version->kind);
    return interpreted ? CODE_INTERPRETED : (CodeKind)version->kind;
}
