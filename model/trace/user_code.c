#include "model/trace/user_code.h"

#include <string.h>
#include <strings.h>

#include "model/core/pattern.h"
#include "model/trace/frame_roles.h"

/* A package is copied beside the program, so only its name tells it from the program. Each entry
 * is the first words of an assembly's name, or of a namespace. */
static const char *const libraries[] = {"System",
                                        "Microsoft",
                                        "mscorlib",
                                        "netstandard",
                                        "Internal",
                                        "Interop",
                                        "MS",
                                        "Windows",
                                        "WindowsBase",
                                        "PresentationCore",
                                        "PresentationFramework",
                                        "FSharp",
                                        "Mono",
                                        "Xamarin",
                                        "Java",
                                        "Android",
                                        "Unity",
                                        "UnityEngine",
                                        "Godot",
                                        "GodotSharp",
                                        "MonoGame",
                                        "Avalonia",
                                        "SkiaSharp",
                                        "BenchmarkDotNet",
                                        "Perfolizer",
                                        "xunit",
                                        "nunit",
                                        "Moq",
                                        "Akka",
                                        "Amazon",
                                        "AWSSDK",
                                        "Autofac",
                                        "AutoMapper",
                                        "Azure",
                                        "Castle",
                                        "Confluent",
                                        "CsvHelper",
                                        "Dapper",
                                        "Datadog",
                                        "Elastic",
                                        "EntityFramework",
                                        "FluentValidation",
                                        "Google",
                                        "Grpc",
                                        "Hangfire",
                                        "HotChocolate",
                                        "Humanizer",
                                        "log4net",
                                        "MassTransit",
                                        "MediatR",
                                        "MessagePack",
                                        "MongoDB",
                                        "MySql",
                                        "MySqlConnector",
                                        "NATS",
                                        "Newtonsoft",
                                        "NHibernate",
                                        "NLog",
                                        "NodaTime",
                                        "Npgsql",
                                        "OpenTelemetry",
                                        "Oracle.ManagedDataAccess",
                                        "Orleans",
                                        "Pipelines.Sockets",
                                        "Polly",
                                        "Pomelo",
                                        "Prometheus",
                                        "ProtoBuf",
                                        "protobuf-net",
                                        "Quartz",
                                        "RabbitMQ",
                                        "RestSharp",
                                        "Sentry",
                                        "Serilog",
                                        "SixLabors",
                                        "SQLitePCLRaw",
                                        "StackExchange",
                                        "Swashbuckle",
                                        "YamlDotNet",
                                        "Yarp"};

static const char *const shared_folders[] = {
    "/shared/Microsoft.*.App/", "\\shared\\Microsoft.*.App\\", ".nuget", "\\Microsoft.NET\\"};

static bool starts_with_words(Slice name, Slice words)
{
    return words.len && name.len >= words.len &&
           strncasecmp(name.data, words.data, words.len) == 0 &&
           (name.len == words.len || name.data[words.len] == '.');
}

/* What a program's assemblies start with: Shop for Shop.Api, and Microsoft.Crank for
 * Microsoft.Crank.Agent. */
static Slice family_of(Slice program)
{
    size_t end = slice_find(program, ".");
    if (starts_with_words(program, slice_of("Microsoft")) ||
        starts_with_words(program, slice_of("System")))
        end += 1 + slice_find(slice_from(program, end + 1), ".");
    return slice_until(program, end);
}

static bool is_users_name(Slice name, Slice family)
{
    if (starts_with_words(name, family))
        return true;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (starts_with_words(name, slice_of(libraries[i])))
            return false;
    return true;
}

static bool is_in_shared_folder(Slice path)
{
    for (size_t i = 0; i < COUNT_OF(shared_folders); i++)
        if (pattern_matches(shared_folders[i], path))
            return true;
    return false;
}

/* A tool such as csc is a small program over assemblies that share the namespace of its Main. */
static Slice *families_by_process(const Trace *trace)
{
    Slice *families = xcalloc(trace->processes.count, sizeof *families);
    for (size_t i = 0; i < trace->processes.count; i++)
        families[i] = family_of(names_slice(trace->names, trace->processes.items[i].name));
    for (size_t i = 0; i < trace->methods.count; i++) {
        const Method *method = &trace->methods.items[i];
        if (method->kind != METHOD_MANAGED || !method->module ||
            method->module != trace->processes.items[method->process].name)
            continue;
        Slice name = names_slice(trace->names, method->name);
        if (slice_starts(name, "Microsoft.") &&
            slice_starts(slice_from(name, method->parts.member), "Main("))
            families[method->process] = family_of(name);
    }
    return families;
}

bool *user_code_methods(const Trace *trace)
{
    Slice *families = families_by_process(trace);
    Map by_module = {0};
    for (size_t i = 0; i < trace->modules.count; i++) {
        const Module *module = &trace->modules.items[i];
        if (is_in_shared_folder(names_slice(trace->names, module->path)))
            map_put(&by_module, map_pair(module->process, module->name), false);
    }
    bool *own = xcalloc(trace->methods.count, sizeof *own);
    for (size_t i = 0; i < trace->methods.count; i++) {
        const Method *method = &trace->methods.items[i];
        Slice name = names_slice(trace->names, method->name);
        if (method->kind != METHOD_MANAGED || method->dynamic ||
            slice_starts(name, "dynamicClass."))
            continue;
        Slice family = families[method->process];
        uint32_t *known = map_slot(&by_module, map_pair(method->process, method->module));
        bool by_name = !method->module || method->is_native_aot; /* one image has all assemblies */
        if (*known == NO_ID || by_name)
            *known =
                is_users_name(by_name ? name : names_slice(trace->names, method->module), family);
        /* Generators put such code into the user's assemblies. */
        bool is_generated = slice_starts(name, "BenchmarkDotNet.Autogenerated.") ||
                            (slice_starts(name, "System.") && !slice_starts(family, "System"));
        bool is_of_runtime = method->is_native_aot &&
                             (slice_starts(name, "Internal.") || slice_starts(name, "Interop."));
        own[i] = *known && !is_generated && !is_of_runtime;
    }
    map_free(&by_module);
    free(families);
    return own;
}

bool *user_code_others(const Trace *trace)
{
    const Method *methods = trace->methods.items;
    bool *flags = user_code_methods(trace);
    Map own_modules = {0};
    map_put(&own_modules, 0, true);
    for (size_t i = 0; i < trace->methods.count; i++)
        if (flags[i])
            map_put(&own_modules, methods[i].module, true);
    for (size_t i = 0; i < trace->methods.count; i++)
        flags[i] = methods[i].kind == METHOD_UNRESOLVED
                       ? map_get(&own_modules, methods[i].module) == NO_ID
                       : !flags[i] && methods[i].kind != METHOD_MARKER &&
                             strcmp(trace_text(trace, methods[i].name), UNSEEN_KERNEL_FRAME) != 0;
    map_free(&own_modules);
    return flags;
}

StackId *user_code_innermost(const Trace *trace)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    bool *own = user_code_methods(trace);
    StackId *innermost = xcalloc(trace->stacks.nodes.count, sizeof *innermost);
    bool *is_pipeline = xcalloc(trace->methods.count, sizeof *is_pipeline);
    for (size_t i = 0; i < trace->methods.count; i++)
        is_pipeline[i] = frame_is_request_pipeline(trace, &trace->methods.items[i]);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        MethodId method = trace->versions.items[nodes[stack].version].method;
        innermost[stack] = own[method]           ? stack
                           : is_pipeline[method] ? EMPTY_STACK
                                                 : innermost[nodes[stack].caller];
    }
    free(is_pipeline);
    free(own);
    return innermost;
}

static bool runs_parallel_loops(const Trace *trace, VersionId version)
{
    Slice module = names_slice(trace->names, trace_method_of(trace, version)->module);
    return slice_is(module, "System.Threading.Tasks.Parallel") ||
           slice_is(module, "System.Linq.Parallel");
}

/* The thread that starts a loop takes part in it, so it shows the same code below the user's frame.
 * Where that code calls the user's, it has not inlined it. */
static Map starters_by_version(const Trace *trace, const StackId *innermost,
                               const bool *is_parallel)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    bool *calls_own = xcalloc(trace->stacks.nodes.count, sizeof *calls_own);
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++)
        calls_own[nodes[stack].caller] |= innermost[stack] == stack;
    Map starters = {0};
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        if (!is_parallel[nodes[stack].version] || !innermost[stack] || calls_own[stack])
            continue;
        StackId *known = map_slot(&starters, nodes[stack].version);
        if (*known == NO_ID)
            *known = innermost[stack];
        else if (user_code_method(trace, innermost, *known) !=
                 user_code_method(trace, innermost, stack))
            *known = EMPTY_STACK;
    }
    free(calls_own);
    return starters;
}

StackId *user_code_loop_starters(const Trace *trace)
{
    const StackNode *nodes = trace->stacks.nodes.items;
    StackId *found = xcalloc(trace->stacks.nodes.count + 1, sizeof *found);
    bool *is_parallel = xcalloc(trace->versions.count, sizeof *is_parallel);
    bool has_loops = false;
    for (VersionId version = 0; version < trace->versions.count; version++)
        has_loops |= is_parallel[version] = runs_parallel_loops(trace, version);
    StackId *innermost = has_loops ? user_code_innermost(trace) : NULL;
    Map starters = has_loops ? starters_by_version(trace, innermost, is_parallel) : (Map){0};
    for (StackId stack = 1; starters.count && stack < trace->stacks.nodes.count; stack++) {
        innermost[stack] = innermost[stack] ? innermost[stack] : innermost[nodes[stack].caller];
        StackId starter = innermost[stack] ? NO_ID : map_get(&starters, nodes[stack].version);
        if (starter != NO_ID)
            found[stack] = innermost[stack] = starter;
    }
    map_free(&starters);
    free(innermost);
    free(is_parallel);
    return found;
}
