#include "lab/harness/tracing.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "lab/files/files.h"
#include "lab/ipc/providers.h"
#include "loaders/load.h"

#define PROVIDERS "Microsoft-Windows-DotNETRuntime:0x3000020018:%d%s%s%s"
enum { LEVEL_INFORMATIONAL = 4, LEVEL_VERBOSE = 5 };

bool tracing_spell_providers(const char **list, Arena *arena, Error *error)
{
    if (!*list)
        return true;
    Providers providers = {0};
    Text text = {0};
    bool ok = providers_parse(&providers, *list, error) || error_at(error, "\"providers\"");
    for (size_t i = 0; i < providers.list.count; i++) {
        const Provider *provider = &providers.list.items[i];
        text_separate(&text, ",");
        text_printf(&text, "%s:0x%" PRIX64 ":%" PRIu32 "%s%s", provider->name, provider->keywords,
                    provider->level, *provider->arguments ? ":" : "", provider->arguments);
    }
    *list = arena_strdup(arena, text_str(&text));
    text_free(&text);
    providers_free(&providers);
    return ok;
}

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

/* Only the runtime can say which method an interpreter is in. */
static bool runs_own_code(const HarnessMode *mode)
{
    return mode->kind != MODE_INTERPRETER && mode->kind != MODE_LAZY_R2R &&
           mode->kind != MODE_AOT && !(mode->shows >> CODE_INTERPRETED & 1);
}

bool tracer_start(Tracer *tracer, const HarnessPlan *plan, const HarnessMode *mode, bool may_sample,
                  const char *folder, StringList *environment, Arena *arena, Error *error)
{
    *tracer = (Tracer){.mode = mode, .folder = folder};
    file_remove_tree(folder);
    if (mkdir(folder, 0777) != 0)
        return error_set(error, "cannot make %.800s: %s", folder, strerror(errno));
    /* With one name for all, the processes of a command would write over each other. */
    const char *output =
        arena_printf(arena, "DOTNET_EventPipeOutputPath=%s/{pid}.nettrace", folder);
    bool samples_itself = may_sample && mode->tracing == TRACING_VARIABLES && runs_own_code(mode) &&
                          own_samples_begin(&tracer->samples, folder, output);
    /* With AOT code, Mono 10 on wasm overflows its stack on the verbose method events. */
    const char *providers =
        arena_printf(arena, PROVIDERS, mode->kind == MODE_AOT ? LEVEL_INFORMATIONAL : LEVEL_VERBOSE,
                     samples_itself ? "" : "," RUNTIME_SAMPLER ":0:5", plan->providers ? "," : "",
                     plan->providers ? plan->providers : "");
    if (mode->tracing == TRACING_VARIABLES) {
        set(environment, "DOTNET_EnableEventPipe", "1", arena);
        set(environment, "DOTNET_EventPipeConfig", providers, arena);
        set(environment, "DOTNET_EventPipeRundown", "1", arena);
        set(environment, "DOTNET_EventPipeOutputStreaming", "1", arena);
        ARRAY_PUSH(*environment, output);
        return true;
    }
    const char *path = arena_printf(arena, "%s/trace.nettrace", folder);
    set(environment, "CLRLENS_PROVIDERS", providers, arena);
    set(environment, "CLRLENS_TRACE", path, arena);
    if (mode->tracing != TRACING_LISTEN)
        return true;
    if (!listening_start(&tracer->listening, mode->listen, providers, path, arena, error))
        return false;
    set(environment, "CLRLENS_LISTEN", tracer->listening.address, arena);
    return true;
}

void tracer_stop(const Tracer *tracer)
{
    listening_stop(&tracer->listening);
}

bool tracer_has_ended(const Tracer *tracer)
{
    return listening_has_ended(&tracer->listening);
}

static int is_trace(const struct dirent *entry)
{
    return slice_ends(slice_of(entry->d_name), ".nettrace");
}

static bool lacks_samples(const char *path)
{
    Workspace *workspace = workspace_new();
    const Trace *trace = load_path(workspace, path, &(LoadOptions){0}, &(Error){""})
                             ? workspace->inputs.items[0]->trace
                             : NULL;
    bool lacks = trace && !trace->ranked->samples.count;
    workspace_free(workspace);
    return lacks;
}

const char *tracer_finish(Tracer *tracer, Arena *arena, Error *error)
{
    if (tracer->listening.pid && !listening_finish(&tracer->listening, error))
        return NULL;
    struct dirent **entries = NULL;
    int count = scandir(tracer->folder, &entries, is_trace, alphasort);
    const char *path = NULL;
    if (count == 1)
        path = arena_printf(arena, "%s/%s", tracer->folder, entries[0]->d_name);
    else if (count > 1)
        error_set(error, "%d traces arrived, and one was expected; %s", count,
                  tracer->mode->tracing == TRACING_VARIABLES
                      ? "run the built program itself, not `dotnet run`"
                      : "save only one");
    else if (tracer->mode->tracing == TRACING_VARIABLES)
        error_set(
            error,
            "no .NET process wrote one; for a browser, give a \"page\" in place of the command");
    else
        error_set(error, "the workload saved no file as $CLRLENS_TRACE");
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    if (tracer->samples.has_begun && !own_samples_finish(&tracer->samples, path))
        tracer->was_out_of_reach = path && lacks_samples(path);
    return path;
}
