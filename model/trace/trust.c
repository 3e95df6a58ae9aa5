#include "model/trace/trust.h"

#include <string.h>

#include "model/core/number.h"
#include "model/native/module.h"
#include "model/trace/placement.h"
#include "model/trace/platform.h"

#define WORTH_A_WARNING 0.01

#define NATIVE_AOT_CAUSE "NativeAOT's events name no methods, whatever the providers; "
#define RECORD_NATIVE_AOT                                                                          \
    "with the program's .dbg file beside it, use `clrlens collect`, or run `perf record -g "       \
    "PROGRAM` "                                                                                    \
    "and `perf script -F +pid | clrlens cost -`"
#define RECORD_NATIVE_AOT_ON_WINDOWS "record with `wpr -start CPU`, and give its PDB with --symbols"
#define NATIVE_AOT_COVERAGE                                                                        \
    "NativeAOT compiles all of them ahead of time, so there are no tiers or R2R code to check"

/* Of one process, or of all for NO_ID. */
static SampleQuality quality_in(const Trace *trace, uint32_t process)
{
    const Samples *samples = &trace->ranked->samples;
    const Stacks *stacks = &trace->stacks;
    size_t by_state[SAMPLE_ERROR + 1] = {0};
    double apart = 0;
    double unplaced = 0;
    double unresolved_apart = 0;
    double *weights = xcalloc(stacks->nodes.count, sizeof *weights);
    FOR_EACH_SAMPLE (sample, samples) {
        if (process != NO_ID && trace->threads.items[sample.thread].process != process)
            continue;
        weights[sample.stack] += sample.weight;
        by_state[sample.state]++;
        if (placement_is_apart(sample.placement)) {
            apart += sample.weight;
            VersionId leaf = stacks->nodes.items[sample.stack].version;
            unresolved_apart +=
                trace_method_of(trace, leaf)->kind == METHOD_UNRESOLVED ? sample.weight : 0;
        }
        unplaced += placement_is_unknown(sample.placement) ? sample.weight : 0;
    }
    SampleQuality quality = {.apart = apart,
                             .unresolved_in_waits = unresolved_apart,
                             .unplaced = unplaced,
                             .running = by_state[SAMPLE_RUNNING],
                             .external = by_state[SAMPLE_EXTERNAL],
                             .errors = by_state[SAMPLE_ERROR]};
    bool *cut = xcalloc(stacks->nodes.count, sizeof *cut);
    for (size_t stack = 1; stack < stacks->nodes.count; stack++) {
        StackNode node = stacks->nodes.items[stack];
        const Method *leaf = trace_method_of(trace, node.version);
        cut[stack] = cut[node.caller] || trace_is_marker(trace, leaf, MARKER_CUT_STACK);
        quality.total += weights[stack];
        quality.unresolved += leaf->kind == METHOD_UNRESOLVED ? weights[stack] : 0;
        quality.stackless += trace_is_marker(trace, leaf, MARKER_NO_STACK) ? weights[stack] : 0;
        quality.lost += trace_is_marker(trace, leaf, MARKER_LOST) ? weights[stack] : 0;
        quality.cut += cut[stack] ? weights[stack] : 0;
    }
    free(weights);
    free(cut);
    return quality;
}

SampleQuality trust_sample_quality(const Trace *trace)
{
    return quality_in(trace, NO_ID);
}

static bool browser_dropped_end(const Input *input)
{
    const Trace *trace = input->trace;
    return trace && trace->evidence.rundown_events && !trace->evidence.rundown_complete &&
           !input->quality.truncated && platform_of(trace, NULL).wasm;
}

static void doubt_gaps(const Input *input, Notes *out, Arena *arena)
{
    const Quality *quality = &input->quality;
    if (quality->truncated)
        notes_add(out, arena, "trace.truncated",
                  "cut short at byte %llu: %s. Everything before that was read; if the capture is "
                  "still running, stop it and reload",
                  (unsigned long long)quality->whole_bytes, quality->cut_reason);
    if (quality->lost_events)
        notes_add(out, arena, "trace.lost-events", "%s lost while recording%s",
                  show_counted((double)quality->lost_events, "event").text,
                  browser_dropped_end(input)
                      ? ""
                      : "; record again with a larger buffer or fewer providers");
    if (quality->lost_at_start)
        notes_add(out, arena, "trace.late-start",
                  "%s lost at the start of the recording; record again with a larger buffer",
                  show_counted((double)quality->lost_at_start, "event").text);
    if (quality->damaged_events)
        notes_add(out, arena, "trace.damaged-events",
                  "%s damaged and left out; copy or record the trace again",
                  show_counted((double)quality->damaged_events, "event").text);
}

static const char wasm_aot_doubt[] =
    "Mono leaves most wasm AOT methods out of its events and stacks, and can list one with a try "
    "block as interpreted, so the percentages are wrong; profile an AOT build with the browser's "
    "own tools";

const char *trust_self_doubt(const Trace *trace, const Measure *measure)
{
    return trace->evidence.wasm_aot ? wasm_aot_doubt
           : trace->self_doubt      ? trace->self_doubt
                                    : measure->doubt;
}

const char *trust_gap_doubt(const Input *input)
{
    const Quality *quality = &input->quality;
    if (quality->truncated)
        return "the trace is cut short; record it again, and let the recorder finish";
    if (quality->lost_events || quality->lost_at_start)
        return "events were lost; record again with a larger buffer or fewer providers";
    return quality_has_gaps(quality) ? "some events are damaged; copy or record the trace again"
                                     : NULL;
}

void trust_note_lost_buffers(Input *input, const char *id, uint64_t buffers)
{
    if (!buffers)
        return;
    input->trace->self_doubt = arena_printf(
        &input->arena,
        "%s lost while recording, each with many events; record again with more buffers",
        show_counted((double)buffers, "whole buffer").text);
    notes_add(&input->notes, &input->arena, id, "%s", input->trace->self_doubt);
}

static bool is_of_windows(const Trace *trace)
{
    return slice_starts(names_slice(trace->names, trace->os), "Windows");
}

const char *trust_recorder(const Trace *trace)
{
    return is_of_windows(trace) ? "`PerfView collect`" : "`clrlens collect`";
}

const char *trust_exact_sampler_advice(const Trace *trace)
{
    if (platform_of(trace, NULL).wasm)
        return "use the browser's own profiler";
    if (is_of_windows(trace))
        return "record with `PerfView collect`";
    if (slice_starts(names_slice(trace->names, trace->os), "macOS"))
        return "profile with Instruments";
    /* Only `clrlens collect` writes down its providers. */
    return trace->asked_providers.count ? "record with `--sampler kernel` or `ptrace`"
                                        : "record with `clrlens collect`";
}

const char *trust_unplaced_cause(const Trace *trace, Arena *arena)
{
    return arena_printf(arena, ".NET's sampler stops only at safe points; %s",
                        trust_exact_sampler_advice(trace));
}

static void doubt_samples(const Trace *trace, Notes *out, Arena *arena)
{
    SampleQuality quality = quality_in(trace, trace->focus);
    NameId name = trace->focus == NO_ID ? 0 : trace->processes.items[trace->focus].name;
    const char *whose =
        trace->focus == NO_ID
            ? "all"
            : arena_printf(arena, "%s's", name ? trace_text(trace, name) : "the main process");
    if (quality.total <= 0)
        return;
    if (quality.unresolved - quality.unresolved_in_waits >= WORTH_A_WARNING * quality.total)
        notes_add(out, arena, "trace.unresolved", "%s of %s samples end in code with no name; %s",
                  show_share(quality.unresolved / quality.total).text, whose,
                  trust_unresolved_cause(trace));
    if (quality.lost >= WORTH_A_WARNING * quality.total)
        notes_add(out, arena, "trace.lost-samples",
                  "%s of the samples were lost, so a method's cost may be too low by that much; %s",
                  show_share(quality.lost / quality.total).text,
                  strcmp(trace_text(trace, trace->own_sampler), "ptrace") == 0
                      ? "ptrace misses short-lived threads, which `--sampler kernel` sees"
                      : "record again on a less busy machine");
    if (quality.cut >= WORTH_A_WARNING * quality.total)
        notes_add(
            out, arena, "trace.cut-stacks",
            "%s of %s samples have a truncated stack, so the totals of outer callers are too low",
            show_share(quality.cut / quality.total).text, whose);
    if (trace->ranked->kind == MEASURE_THREAD_TIME && trace->ranked->samples.count >= 100 &&
        !trace_is_native_aot(trace) &&
        (double)quality.running < WORTH_A_WARNING * (double)trace->ranked->samples.count)
        notes_add(
            out, arena, "trace.all-external",
            "over 99%% of the samples are marked as blocked or in native code, which some runtimes "
            "say of running threads too; `clrlens cost --waits` shows where they were");
    if (trust_is_mostly_unplaced(quality.unplaced, quality.total - quality.apart))
        notes_add(out, arena, "trace.unknown-place",
                  "the running method is unknown in %s of the samples, since %s",
                  show_share(quality.unplaced / (quality.total - quality.apart)).text,
                  trust_unplaced_cause(trace, arena));
}

/* A PDB that is merely missing is usual, and counts only by its share. */
static void doubt_symbols(const Trace *trace, Notes *out, Arena *arena)
{
    const NativeImage *images = trace->native.images.items;
    Map seen = {0};
    for (uint32_t i = 0; i < trace->native.images.count; i++) {
        const NativeModule *module = images[i].module;
        const char *id = !module                                   ? NULL
                         : module->naming == NAMING_PDB_MISMATCH   ? "symbols.mismatch"
                         : module->naming == NAMING_PDB_UNREADABLE ? "symbols.unreadable"
                         : module->kind && module->problem         ? "symbols.weak"
                                                                   : NULL;
        if (!id || map_get(&seen, (uintptr_t)module) != NO_ID)
            continue;
        map_put(&seen, (uintptr_t)module, i);
        notes_add(out, arena, id, "%s: %s", trace_text(trace, images[i].name), module->problem);
    }
    map_free(&seen);
}

static const char *native_aot_advice(const Trace *trace)
{
    return is_of_windows(trace) ? NATIVE_AOT_CAUSE RECORD_NATIVE_AOT_ON_WINDOWS
                                : NATIVE_AOT_CAUSE RECORD_NATIVE_AOT;
}

const char *trust_sampler_advice(const Trace *trace)
{
    if (trace_is_native_aot(trace))
        return is_of_windows(trace) ? RECORD_NATIVE_AOT_ON_WINDOWS : RECORD_NATIVE_AOT;
    if (trace->of_collect_linux)
        return "use `dotnet-trace collect-linux --profile cpu-sampling`";
    if (trace->of_whole_machine)
        return "use `wpr -start CPU` or `PerfView collect`";
    return trace->asked_providers.count
               ? "use `clrlens collect` with its default profile and sampler"
           : is_of_windows(trace) ? "use `PerfView collect`, or enable the provider "
                                    "Microsoft-DotNETCore-SampleProfiler"
                                  : "use `clrlens collect`, or enable the provider "
                                    "Microsoft-DotNETCore-SampleProfiler";
}

const char *trust_methods_advice(const Trace *trace)
{
    return trace_is_native_aot(trace) ? NATIVE_AOT_COVERAGE : RECORD_FROM_STARTUP;
}

static void doubt_native_aot_heap(const Trace *trace, Notes *out, Arena *arena)
{
    if (trace->heap_dumps.count && ARRAY_LAST(trace->heap_dumps).unnamed &&
        trace_is_native_aot(trace))
        notes_add(out, arena, "heap.unnamed-types",
                  "NativeAOT's events name no types, so each is shown by its offset in the "
                  "program's image; %s",
                  is_of_windows(trace)
                      ? "look it up among the symbols of the program's PDB"
                      : "`nm -C PROGRAM.dbg | grep OFFSET`, without the 0x, gives its name");
}

const char *trust_unresolved_cause(const Trace *trace)
{
    if (trace->unresolved_cause)
        return trace->unresolved_cause;
    if (trace->native.images.count && !trace->native.images.items[0].build_id)
        return "`clrlens symbols` gives each cause, and lists the PDBs to get";
    if (trace->ranked->kind != MEASURE_THREAD_TIME || trace->ranked->aggregated)
        return "the recorder had no symbols for it; record or export again with symbols";
    if (trace_is_native_aot(trace))
        return native_aot_advice(trace);
    if (!trace->evidence.rundown_complete)
        return "precompiled code is named by the rundown at the end of a trace, which is missing; "
               "stop the recording before the process is killed";
    return "its method events were lost, or the code was freed before "
           "rundown; " RECORD_FROM_STARTUP;
}

void trust_assess(Input *input)
{
    Notes *out = &input->notes;
    Arena *arena = &input->arena;
    doubt_gaps(input, out, arena);
    const Trace *trace = input->trace;
    if (!trace)
        return;
    placement_judge(input->trace);
    const RuntimeEvidence *evidence =
        trace->focus == NO_ID ? &trace->evidence : &trace->processes.items[trace->focus].evidence;
    bool from_runtime = (trace->ranked->kind == MEASURE_THREAD_TIME && !trace->ranked->aggregated &&
                         !trace->of_collect_linux) ||
                        has_method_events(evidence);
    /* The .NET Framework's rundown adds nothing for a process that was watched from its start. */
    bool needs_none = trace->focus != NO_ID && evidence->from_startup &&
                      trace->processes.items[trace->focus].runtime == RUNTIME_FRAMEWORK;
    if (from_runtime && !evidence->rundown_complete && trace->of_collect_linux)
        notes_add(out, arena, "trace.no-rundown",
                  "no rundown, so methods without samples may be missing; for coverage, record "
                  "with `clrlens collect`");
    else if (browser_dropped_end(input))
        notes_add(out, arena, "trace.no-rundown",
                  "rundown did not finish, so methods may be missing; " BROWSER_CLOCK_ADVICE);
    else if (from_runtime && !evidence->rundown_complete && !needs_none &&
             !trace_is_native_aot(trace))
        notes_add(out, arena, "trace.no-rundown",
                  "%s (the list of methods at the end of a trace), so %s; stop the recording "
                  "before the process is killed, and leave rundown on",
                  evidence->rundown_events ? "rundown did not finish" : "no rundown",
                  trace->named_by_entry_point
                      ? "the names of R2R frames are guessed from the nearest known address"
                  : trace->focus != NO_ID && evidence->from_startup
                      ? "precompiled methods may be missing"
                      : "methods from before the trace began may be missing");
    if (evidence->wasm_aot)
        notes_add(out, arena, "trace.wasm-aot", "%s", wasm_aot_doubt);
    doubt_native_aot_heap(trace, out, arena);
    doubt_symbols(trace, out, arena);
    doubt_samples(trace, out, arena);
}
