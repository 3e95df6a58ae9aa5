#include "model/harness/harness.h"

#include <string.h>

const char *const mode_kind_names[] = {"interpreter", "r2r",    "lazy-r2r", "jit",
                                       "tiered",      "no-pgo", "aot",      NULL};
const char *const tracing_names[] = {"variables", "file", "listen", "none", NULL};
const char *const launch_purpose_names[] = {"build", "traced", "timed", NULL};
const char *const launch_outcome_names[] = {"ok", "failed", "hung", "unavailable", NULL};

void harness_results_free(HarnessResults *results)
{
    if (!results)
        return;
    ARRAY_FREE(results->launches);
    arena_free(&results->arena);
    free(results);
}

const char *launch_noun(const HarnessLaunch *launch)
{
    static const char *const nouns[] = {[LAUNCH_BUILD] = "build",
                                        [LAUNCH_TRACED] = "traced launch",
                                        [LAUNCH_TIMED] = "timed launch"};
    return nouns[launch->purpose];
}

bool harness_words_mention(Strings words, const char *placeholder)
{
    for (size_t i = 0; i < words.count; i++)
        if (strstr(words.items[i], placeholder))
            return true;
    return false;
}

Strings mode_kind_environment(ModeKind kind)
{
    static const char *const settings[MODE_CUSTOM + 1][6] = {
        [MODE_INTERPRETER] = {"DOTNET_ReadyToRun=0", "DOTNET_InterpMode=3"},
        /* With tiering on, the JIT would replace exactly the R2R code that is hot. */
        [MODE_R2R] = {"DOTNET_ReadyToRun=1", "DOTNET_TieredCompilation=0"},
        [MODE_LAZY_R2R] = {"DOTNET_ReadyToRun=1"},
        /* No trace of untiered code rules out the interpreter, so these variables do. */
        [MODE_JIT] = {"DOTNET_ReadyToRun=0", "DOTNET_TieredCompilation=0", "DOTNET_InterpMode=0",
                      "DOTNET_Interpreter="},
        [MODE_TIERED] = {"DOTNET_ReadyToRun=1", "DOTNET_TieredCompilation=1", "DOTNET_TieredPGO=1"},
        /* .NET 8 spells the switch for static data one way, and .NET 9 the other. */
        [MODE_NO_PGO] = {"DOTNET_ReadyToRun=1", "DOTNET_TieredCompilation=1", "DOTNET_TieredPGO=0",
                         "DOTNET_JitDisablePgo=1", "DOTNET_JitDisablePGO=1"},
    };
    Strings environment = {settings[kind], 0};
    while (environment.items[environment.count])
        environment.count++;
    return environment;
}
