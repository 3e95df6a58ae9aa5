#include "lab/harness/tracing.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "model/core/text.h"

#define PROVIDERS                                                                                  \
    "Microsoft-Windows-DotNETRuntime:0x3000020018:5,Microsoft-DotNETCore-SampleProfiler:0:5"

void tracing_switch_off(StringList *environment)
{
    static const char *const names[] = {"DOTNET_EnableEventPipe", "COMPlus_EnableEventPipe",
                                        "CLRLENS_TRACE", "CLRLENS_LISTEN", "CLRLENS_PROVIDERS"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ARRAY_PUSH(*environment, names[i]);
}

static void set(StringList *environment, const char *name, const char *value, Arena *arena)
{
    ARRAY_PUSH(*environment, arena_printf(arena, "%s=%s", name, value));
}

bool tracer_start(Tracer *tracer, const HarnessPlan *plan, const HarnessMode *mode,
                  const char *folder, StringList *environment, Arena *arena, Error *error)
{
    *tracer = (Tracer){.mode = mode, .folder = folder};
    if (mkdir(folder, 0777) != 0)
        return error_set(error, "cannot make %.800s: %s", folder, strerror(errno));
    const char *providers =
        plan->providers ? arena_printf(arena, PROVIDERS ",%s", plan->providers) : PROVIDERS;
    if (mode->tracing == TRACING_VARIABLES) {
        set(environment, "DOTNET_EnableEventPipe", "1", arena);
        set(environment, "DOTNET_EventPipeConfig", providers, arena);
        set(environment, "DOTNET_EventPipeRundown", "1", arena);
        set(environment, "DOTNET_EventPipeOutputStreaming", "1", arena);
        /* With one name for all, the processes of a command would write over each other. */
        set(environment, "DOTNET_EventPipeOutputPath",
            arena_printf(arena, "%s/{pid}.nettrace", folder), arena);
        return true;
    }
    set(environment, "CLRLENS_PROVIDERS", providers, arena);
    set(environment, "CLRLENS_TRACE", arena_printf(arena, "%s/trace.nettrace", folder), arena);
    return true;
}

static int is_trace(const struct dirent *entry)
{
    return slice_ends(slice_of(entry->d_name), ".nettrace");
}

const char *tracer_finish(Tracer *tracer, Arena *arena, Error *error)
{
    static const char *const absences[] = {
        [TRACING_VARIABLES] = "no .NET process wrote one; for a browser, set \"trace\" to "
                              "\"listen\" or \"file\"",
        [TRACING_FILE] = "the workload saved no file as $CLRLENS_TRACE",
        [TRACING_LISTEN] = "no runtime connected to $CLRLENS_LISTEN",
        [TRACING_NONE] = "none was asked for"};
    struct dirent **entries = NULL;
    int count = scandir(tracer->folder, &entries, is_trace, alphasort);
    const char *path = NULL;
    if (count == 1)
        path = arena_printf(arena, "%s/%s", tracer->folder, entries[0]->d_name);
    else if (count > 1)
        error_set(
            error,
            "%d .NET processes wrote one each; run the built program itself, not `dotnet run`",
            count);
    else
        error_set(error, "%s", absences[tracer->mode->tracing]);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return path;
}
