#include "loaders/perf/samples.h"

#include <math.h>
#include <string.h>

#include "loaders/export/event_choice.h"
#include "loaders/io/scan.h"
#include "loaders/perf/script_line.h"
#include "model/core/number.h"

/* The default of kernel.perf_event_max_stack and of perf script --max-stack. */
enum { PERF_FRAME_LIMIT = 127 };

#define CUT_STACK_TEXT "\n"

/* These hold code that was made at run time, and are named after the pid. */
static bool is_generated_image(Slice file)
{
    return (slice_starts(file, "perf-") && slice_ends(file, ".map")) ||
           (slice_starts(file, "jitted-") && slice_ends(file, ".so"));
}

static VersionId read_frame(Export *export, uint32_t process, Slice text)
{
    PerfSamples *perf = export->context;
    Trace *trace = export->trace;
    if (slice_is(text, CUT_STACK_TEXT))
        return trace_marker_frame(trace, process, MARKER_CUT_STACK);
    Slice image;
    Slice symbol = script_frame_split(text, &image);
    Slice file = slice_file_name(slice_until(image, slice_find(image, " (deleted)")));
    bool double_mapped = slice_is(file, "memfd:doublemapper");
    if (double_mapped || is_generated_image(file) || frame_is_unresolved(file) ||
        slice_is(file, "inlined") || slice_is(image, "//anon"))
        file.len = 0;
    NameId module = names_intern(trace->names, frame_module_of_path(file));
    if (slice_is(symbol, PERF_STRIPPED_SYMBOL))
        return trace_stripped_frame(trace, process, module);
    if (!frame_is_unresolved(symbol))
        return frame_of_symbol(trace, process, symbol, module);
    bool has_names = map_get(&perf->pids_with_names, trace->processes.items[process].pid) != NO_ID;
    if (double_mapped && has_names)
        trace->unresolved_cause = "the perf map does not list it, as with some of the runtime's "
                                  "stubs; `clrlens collect` names those";
    perf->saw_double_mapping |= double_mapped && !has_names;
    perf->saw_nameless_assembly |= slice_ends(file, ".dll") && !(has_names && perf->has_r2r_names);
    return trace_unresolved_frame(trace, process, module);
}

/* Many events have the word in their names, and count only the cycles of some stall. */
static bool counts_all_cycles(Slice event)
{
    static const char *const names[] = {"cycles", "cpu-cycles", "cpu_cycles", "ref-cycles",
                                        "bus-cycles"};
    size_t len = 0;
    while (len < event.len && !strchr(":/,", event.data[len]))
        len++;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_equal_in_any_case(slice_until(event, len), slice_of(names[i])))
            return true;
    return slice_starts(event, "cpu_clk_unhalted.thread");
}

/* A hybrid processor has an event for each kind of core, such as cpu_core/cycles/P and
 * cpu_atom/cycles/P. A thread runs on one at a time, so together they are cycles/P. */
static Slice without_kind_of_core(Slice event)
{
    Slice rest = slice_from(event, slice_find(event, "/") + 1);
    if (!counts_all_cycles(rest) || slice_starts(event, "cpu/"))
        return event;
    return slice_until(rest, rest.len - slice_ends(rest, "/"));
}

/* How well an event measures time: the timers best, then cycles, the rest not at all. */
static int time_rank(Slice event)
{
    if (!event.len || slice_starts(event, "cpu-clock") || slice_starts(event, "task-clock"))
        return 2;
    slice_take_prefix(&event, "cpu/");
    return counts_all_cycles(event) && !slice_has(event, "cmask");
}

static uint32_t thread_of(PerfSamples *perf, const NamedSample *sample)
{
    Trace *trace = perf->export.trace;
    uint32_t process = trace_process(trace, sample->pid);
    uint32_t thread = trace_thread(trace, process, sample->tid);
    /* A thread is renamed after it starts, so the last name wins. */
    NameId name = names_intern(trace->names, names_slice(perf->export.texts, sample->command));
    trace->threads.items[thread].name = name;
    if (perf->has_pids && (sample->pid == sample->tid || !trace->processes.items[process].name))
        trace->processes.items[process].name = name;
    return thread;
}

/* Without pids, the threads are known to be one program only if they share its name. */
static void name_sole_process(Trace *trace)
{
    for (size_t i = 1; i < trace->threads.count; i++)
        if (trace->threads.items[i].name != trace->threads.items[0].name)
            return;
    if (trace->threads.count)
        trace->processes.items[0].name = trace->threads.items[0].name;
}

/* A tracepoint, such as sched:sched_switch, is sampled at every event and printed without a period.
 * What follows the colon of any other event is its modifiers, as in page-faults:u. */
static bool is_tracepoint(Slice event)
{
    Slice rest = slice_from(event, slice_find(event, ":") + 1);
    for (size_t i = 0; i < rest.len; i++)
        if (!strchr("ukhpPGHSDIWebR", rest.data[i]))
            return true;
    return false;
}

static bool has_periods(const PerfSamples *perf, NameId event)
{
    for (size_t i = 0; i < perf->samples.count; i++)
        if (perf->samples.items[i].measure == event && isnan(perf->samples.items[i].period))
            return false;
    return true;
}

/* perf steers the period so that samples come at a steady rate. They then follow time, and only
 * their periods follow the event. */
static bool doubt_missing_periods(Measure *measure)
{
    Slice event = slice_of(measure->event ? measure->event : "");
    if (!event.len || time_rank(event) || is_tracepoint(event))
        return false;
    measure->doubt = "its samples have no periods, so they may stand for very unequal "
                     "numbers of events; run `perf script -F +period`";
    return true;
}

static void add_samples(PerfSamples *perf)
{
    Export *export = &perf->export;
    EventChoice choice = {0};
    for (size_t i = 0; i < perf->samples.count; i++) {
        NamedSample *sample = &perf->samples.items[i];
        sample->measure =
            i && sample[-1].event == sample->event
                ? sample[-1].measure
                : names_intern(export->texts,
                               without_kind_of_core(names_slice(export->texts, sample->event)));
        event_choice_count(&choice, sample->measure);
    }
    size_t event_count = choice.events.count;
    NameId event = event_choice_settle(&choice, export, time_rank);
    Slice event_name = names_slice(export->texts, event);
    int rank = time_rank(event_name);
    /* A timer alone tells nothing that the ranking does not. */
    bool keeps_counters = event_count > 1 || rank < 2;
    bool weighs = has_periods(perf, event);
    bool is_timer = rank == 2 && event_name.len; /* whose periods are nanoseconds */
    size_t idle_samples = 0;
    for (size_t i = 0; i < perf->samples.count; i++) {
        const NamedSample *sample = &perf->samples.items[i];
        double weight = !weighs ? 1 : is_timer ? sample->period / NS_PER_MS : sample->period;
        if (sample->measure == event && sample->idle) {
            export->idle += weight;
            idle_samples++;
        }
        if (sample->idle)
            continue;
        uint32_t thread = thread_of(perf, sample);
        StackId stack = export_resolve_text_stack(
            export, export->trace->threads.items[thread].process, sample->text_stack);
        Sample resolved = {.time = sample->time, .thread = thread, .stack = stack};
        if (sample->measure == event)
            export_add_sample(export, resolved, weight);
        if (keeps_counters && sample->event)
            export_add_counter_sample(
                export,
                names_intern(export->trace->names, names_slice(export->texts, sample->event)),
                resolved, sample->period, sample->measure == event);
    }
    if (!measure_settle_periods(export->trace->ranked, is_timer    ? UNIT_MS
                                                       : rank == 1 ? UNIT_CYCLE
                                                                   : UNIT_EVENT))
        export->idle = (double)idle_samples;
    if (!weighs && doubt_missing_periods(export->trace->ranked))
        EXPORT_NOTE(export, "perf.no-periods", "%s", export->trace->ranked->doubt);
    for (size_t i = 0; i < export->trace->hardware.counters.count; i++)
        if (export->trace->hardware.counters.items[i].measure->unit == UNIT_SAMPLE)
            doubt_missing_periods(export->trace->hardware.counters.items[i].measure);
    export->trace->event_count = perf->samples.count;
    if (perf->has_times)
        export_settle_times(export, true);
    if (!perf->has_pids)
        name_sole_process(export->trace);
}

static void note_missing_names(PerfSamples *perf)
{
    Export *export = &perf->export;
    if (perf->saw_double_mapping)
        EXPORT_NOTE(export, "perf.double-mapped", "jitted code has no names; %s",
                    perf->is_of_text ? "record with DOTNET_PerfMapEnabled=1, and then open "
                                       "perf.data itself, or set DOTNET_EnableWriteXorExecute=0 too"
                                     : "record with DOTNET_PerfMapEnabled=1, and keep "
                                       "/tmp/perf-PID.map and /tmp/jit-PID.dump beside perf.data");
    /* Without the second setting, .NET 10 lists no methods in its jitdump. */
    if (perf->saw_nameless_assembly)
        EXPORT_NOTE(export, "perf.nameless-r2r",
                    "R2R code has no names, since only a jitdump lists it; record with "
                    "DOTNET_PerfMapEnabled=1 and DOTNET_PerfMapStubGranularity=2, and %s",
                    perf->is_of_text ? "open perf.data itself"
                                     : "keep /tmp/jit-PID.dump beside perf.data");
}

void perf_samples_begin(PerfSamples *perf, const Loading *loading, const char *dialect)
{
    *perf = (PerfSamples){.export = export_begin(loading, dialect)};
    perf->export.read_frame = read_frame;
    perf->export.context = perf;
}

void perf_samples_add(PerfSamples *perf, NamedSample sample, IdList *frames)
{
    Export *export = &perf->export;
    if (frames->count == PERF_FRAME_LIMIT)
        ARRAY_PUSH(*frames, names_intern(export->texts, slice_of(CUT_STACK_TEXT)));
    sample.text_stack = export_text_stack(export, EMPTY_STACK, frames);
    ARRAY_PUSH(perf->samples, sample);
}

bool perf_samples_finish(PerfSamples *perf, bool ok)
{
    if (ok) {
        add_samples(perf);
        note_missing_names(perf);
    }
    ARRAY_FREE(perf->samples);
    map_free(&perf->pids_with_names);
    return export_finish(&perf->export, ok);
}
