#include "model/trace/describe.h"

#include <string.h>

void trace_describe_process(const Trace *trace, uint32_t process, Text *out)
{
    const Process *own = &trace->processes.items[process];
    text_printf(out, "%s (%llu)", own->name ? trace_text(trace, own->name) : "process",
                (unsigned long long)own->pid);
}

void trace_describe_thread(const Trace *trace, uint32_t thread, Text *out)
{
    const Thread *own = &trace->threads.items[thread];
    trace_describe_process(trace, own->process, out);
    text_printf(out, ", thread %llu%s%s", (unsigned long long)own->tid, own->name ? " " : "",
                trace_text(trace, own->name));
}

void trace_describe_processes(const Trace *trace, const Scope *scope, bool for_people, Text *out)
{
    uint32_t sole = scope_sole_process(scope, trace);
    size_t count = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        count += scope->processes[i];
    const Process *own = sole == NO_ID ? NULL : &trace->processes.items[sole];
    if (own && !for_people)
        trace_describe_process(trace, sole, out);
    else if (own)
        text_printf(out, "%s (pid %llu)", own->name ? trace_text(trace, own->name) : "process",
                    (unsigned long long)own->pid);
    else if (count == trace->processes.count)
        text_add(out, "all processes");
    else
        text_printf(out, "%zu processes", count);
}

void trace_describe_process_runtime(const Trace *trace, uint32_t process, Text *out)
{
    const Process *own = &trace->processes.items[process];
    const char *family = own->runtime == RUNTIME_MONO        ? "Mono"
                         : own->runtime == RUNTIME_FRAMEWORK ? ".NET Framework"
                                                             : ".NET";
    if (own->runtime == RUNTIME_NATIVE_AOT)
        text_add(out, "NativeAOT");
    else if (own->runtime_version)
        text_printf(out, "%s %s", family, trace_text(trace, own->runtime_version));
}

void trace_describe_runtime(const Trace *trace, Text *out)
{
    size_t start = out->len;
    for (uint32_t i = 0; i < trace->processes.count && out->len == start; i++)
        if (trace->focus == NO_ID || trace->focus == i)
            trace_describe_process_runtime(trace, i, out);
    const NameId parts[] = {trace->os, trace->architecture};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] && strcmp(trace_text(trace, parts[i]), "Unknown") != 0)
            text_printf(out, "%s%s", out->len > start ? " " : "", trace_text(trace, parts[i]));
}
