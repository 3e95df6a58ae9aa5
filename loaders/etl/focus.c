#include "loaders/etl/focus.h"

#include <strings.h>

enum { SYSTEM_PID = 4 };

typedef struct {
    bool is_program;
    double samples, running, method_events;
} Standing;

static bool is_recorder(const char *name)
{
    static const char *const recorders[] = {"PerfView",
                                            "PerfView64",
                                            "PerfViewCollect",
                                            "wpr",
                                            "WPRUI",
                                            "xperf",
                                            "UIforETW",
                                            "logman",
                                            "tracelog",
                                            "VSDiagnostics",
                                            "StandardCollector.Service",
                                            "VsHub.Host"};
    for (size_t i = 0; i < COUNT_OF(recorders); i++)
        if (strcasecmp(name, recorders[i]) == 0)
            return true;
    return false;
}

static bool outranks(const Standing *a, const Standing *b)
{
    if (a->is_program != b->is_program)
        return a->is_program;
    if (a->samples != b->samples)
        return a->samples > b->samples;
    return a->running != b->running ? a->running > b->running : a->method_events > b->method_events;
}

uint32_t focus_choose(const Trace *trace, uint32_t recorder_pid, uint32_t benchmark)
{
    if (benchmark != NO_ID)
        return benchmark;
    Standing *standings = xcalloc(trace->processes.count, sizeof *standings);
    FOR_EACH_SAMPLE (sample, &trace->ranked->samples)
        standings[trace->threads.items[sample.thread].process].samples += sample.weight;
    for (size_t i = 0; i < trace->threads.count; i++)
        standings[trace->threads.items[i].process].running +=
            (double)trace->threads.items[i].running;
    uint32_t best = NO_ID;
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const Process *process = &trace->processes.items[i];
        Standing *standing = &standings[i];
        /* A process that started in the trace has load events; rundown lists every other one. */
        standing->method_events =
            1e6 * (double)process->evidence.load_events + (double)process->evidence.rundown_events;
        standing->is_program = process->pid > SYSTEM_PID && process->pid != recorder_pid &&
                               !is_recorder(trace_text(trace, process->name));
        bool active = trace->ranked->samples.count
                          ? standing->samples > 0
                          : standing->running + standing->method_events > 0;
        if (active && process->pid && (best == NO_ID || outranks(standing, &standings[best])))
            best = i;
    }
    free(standings);
    return best;
}
