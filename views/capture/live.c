#include "views/capture/live.h"

#include <inttypes.h>

#include "model/core/number.h"
#include "model/trace/trust.h"
#include "views/page/shell_word.h"

static const LiveProcess *process_at(const Page *page, RowId row)
{
    return &(*(const LiveProcesses **)page->state)->list.items[row];
}

static Cell get_runtime(const Page *page, RowId row, Text *scratch)
{
    const LiveProcess *process = process_at(page, row);
    Cell cell = cell_text(process->runtime_version);
    Slice version = slice_of(process->runtime_version ? process->runtime_version : "");
    text_add_slice(scratch, slice_until(version, slice_find(version, "+")));
    cell.shown = process->problem ? process->problem : text_str(scratch);
    return cell;
}

static const char *process_identity(const Page *page, RowId row, Text *scratch)
{
    text_printf(scratch, "%" PRIu64, process_at(page, row)->pid);
    return text_str(scratch);
}

FIELDS_OF(process_at)

Page *live_processes_page(const LiveProcesses *processes, const Query *query)
{
    static const View view = {.command = "ps", .title = "Processes"};
    static const RowSource rows = {.identity = process_identity};
    static const Column columns[] = {
        {"pid", "Pid", FIELD(CELL_NUMBER, process_at, pid), .width = 7, .rising = true,
         .help = "the process id, for `clrlens collect --pid`"},
        {"name", "Name", TEXT_FIELD(process_at, name), .width = 20,
         .help = "the name of the program"},
        {"assembly", "Assembly", TEXT_FIELD(process_at, assembly), .width = 20,
         .audience = FOR_SCRIPTS},
        {"runtime_version", "Runtime", get_runtime, .width = 14, .left = true,
         .help = "its version of .NET"},
        {"platform", "Platform", TEXT_FIELD(process_at, platform), .width = 12,
         .audience = FOR_SCRIPTS},
        {"problem", "Problem", TEXT_FIELD(process_at, problem), .width = 14,
         .audience = FOR_SCRIPTS},
        {"command_line", "Command", TEXT_FIELD(process_at, command_line),
         .help = "its command line"},
    };
    Page *page = page_new(&view, NULL, query);
    *(const LiveProcesses **)page_new_state(page, sizeof(void *), NULL) = processes;
    page->row_count = processes->list.count;
    page->rows = &rows;
    page->empty = "No .NET process of this user is running with diagnostics on. To start one "
                  "under capture, run `clrlens collect -o FILE -- COMMAND`.";
    page->subtitle =
        arena_printf(&page->arena, "Running .NET processes: %zu", processes->list.count);
    page_add_columns(page, columns, COUNT_OF(columns));
    page_add_fact(page, "processes", cell_count(processes->list.count));
    return page;
}

void live_describe_counts(const CaptureStatus *status, Text *out)
{
    text_printf(out, "%s, %s, %s lost", show_bytes((double)status->bytes).text,
                show_counted((double)status->events, "event").text,
                show_count((double)status->lost_events).text);
}

void live_describe_progress(const CaptureStatus *status, Text *out)
{
    if (status->phase == PHASE_WAITING) {
        text_add(out, "Waiting for a runtime to connect");
    } else if (status->phase == PHASE_STARTING) {
        text_printf(out, "Waiting for process %" PRIu64 " to begin the session", status->pid);
    } else if (status->phase == PHASE_LINGERING) {
        text_add(out, "The trace has ended; waiting for the command to end");
    } else {
        if (status->phase == PHASE_RECORDING && !status->rundown_events)
            text_printf(out, "Recording %.0f s: ", status->elapsed_ms / 1e3);
        else
            text_printf(out,
                        "Rundown, %s so far: ", show_count((double)status->rundown_events).text);
        live_describe_counts(status, out);
    }
}

static void add_warnings(Page *page, const CaptureStatus *status)
{
    if (status->lost_events && slice_starts(slice_of(status->address), "ws://"))
        page_warn(page, "collect.lost-events",
                  "%s lost; " BROWSER_CLOCK_ADVICE ", or else raise --buffer",
                  show_counted((double)status->lost_events, "event").text);
    else if (status->lost_events)
        page_warn(page, "collect.lost-events",
                  "%s lost; raise --buffer, or record fewer kinds of events",
                  show_counted((double)status->lost_events, "event").text);
    if (status->other_runtimes && !status->chosen_by_name)
        page_warn(page, "collect.other-runtimes", "%s ran untraced beside process %" PRIu64 "%s",
                  show_counted(status->other_runtimes, "other runtime").text, status->pid,
                  *status->address ? "" : "; --name chooses which one is traced");
    if (status->program_ended && !status->program_was_stopped && status->program_exit_code)
        page_warn(page, "collect.program-failed", "the command ended with code %d",
                  status->program_exit_code);
}

static void describe_sampling(Page *page, const CaptureStatus *status)
{
    bool is_own = sampler_choice_is_own(status->sampler);
    const char *refusals = status->sampler_refusals.message;
    page_add_fact(page, "sampler", cell_text(sampler_choice_name(status->sampler)));
    page_add_fact(page, "sampler_note", cell_text(*refusals ? refusals : NULL));
    page_add_fact(page, "samples", cell_count(status->samples));
    page_add_fact(page, "lost_samples", is_own ? cell_count(status->lost_samples) : UNKNOWN_CELL);
    page_add_fact(page, "slow_samples", is_own ? cell_count(status->slow_samples) : UNKNOWN_CELL);
    if (is_own)
        lines_add(&page->headline, TONE_PLAIN, "Took %s with %s, and lost %s%s",
                  show_counted((double)status->samples, "CPU sample").text,
                  status->sampler == SAMPLE_BY_KERNEL ? "the kernel's sampler" : "ptrace",
                  show_count((double)status->lost_samples).text,
                  status->misses_kernel_time ? "; time in the kernel needs root" : "");
    else if (status->sampler == SAMPLE_BY_RUNTIME)
        lines_add(&page->headline, TONE_DOUBT,
                  "Took %s with the runtime's sampler, which often misses the running method",
                  show_counted((double)status->samples, "sample").text);
    if (status->slow_samples)
        lines_add(&page->headline, TONE_QUIET,
                  "While threads switched very often, samples were taken every 10 ms instead of 1 "
                  "ms, so as not to slow them; run as root for more samples");
    if (*refusals && status->sampler == SAMPLE_BY_RUNTIME && !status->runtime_is_elsewhere)
        page_warn(page, "collect.runtime-sampler", "only the runtime's sampler could be used: %s",
                  refusals);
    else if (*refusals)
        lines_add(&page->headline, TONE_QUIET, "For better samples: %s", refusals);
    if (status->lost_samples * 100 > status->samples)
        page_warn(page, "collect.lost-samples", "%s of the CPU samples were lost; %s",
                  show_share((double)status->lost_samples /
                             (double)(status->lost_samples + status->samples))
                      .text,
                  status->sampler == SAMPLE_BY_KERNEL
                      ? "the sampler could not keep up, so record on a less busy machine"
                      : "ptrace misses threads that run only briefly");
    if (status->misses_wait_stacks)
        page_warn(page, "collect.no-wait-stacks",
                  "the process's memory could not be read, so the trace does not say where threads "
                  "were blocked; let clrlens launch the program, or run as root");
}

Page *live_capture_page(const CaptureStatus *status, const char *path, const Query *query)
{
    static const View view = {.command = "collect", .title = "Capture"};
    static const struct {
        const char *key, *words;
    } endings[] = {
        [ENDING_NONE] = {NULL, "it ended"},
        [ENDING_ASKED] = {"asked", "it was stopped"},
        [ENDING_DURATION] = {"duration", "its time was up"},
        [ENDING_DUMPED] = {"dumped", "the heap was dumped"},
        [ENDING_EXITED] = {"exited", "the process exited"},
        [ENDING_DIED] = {"died", "the process died"},
        [ENDING_SILENT] = {"silent", "the runtime stopped answering"},
        [ENDING_ABANDONED] = {"abandoned", "it was abandoned"},
        [ENDING_UNWRITABLE] = {"unwritable", "writing failed"},
    };
    Page *page = page_new(&view, NULL, query);
    page->empty = "";
    if (*status->kept_as)
        lines_add(&page->headline, TONE_PLAIN,
                  "Left %s as it was, since the new trace is incomplete", path);
    path = *status->kept_as ? status->kept_as : path;
    bool knows_code = status->program_ended && !status->program_was_stopped;
    page_add_fact(page, "path", cell_text(path));
    page_add_fact(page, "pid", cell_of(CELL_NUMBER, (double)status->pid));
    page_add_fact(page, "ending", cell_text(endings[status->ending].key));
    page_add_fact(page, "whole", cell_flag(status->whole));
    page_add_fact(page, "duration_ms", cell_of(CELL_MS, status->elapsed_ms));
    page_add_fact(page, "bytes", cell_count(status->bytes));
    page_add_fact(page, "events", cell_count(status->events));
    page_add_fact(page, "lost_events", cell_count(status->lost_events));
    page_add_fact(page, "rundown_events", cell_count(status->rundown_events));
    page_add_fact(page, "heap_objects",
                  status->heap_objects ? cell_count(status->heap_objects) : UNKNOWN_CELL);
    page_add_fact(page, "other_runtimes", cell_count(status->other_runtimes));
    page_add_fact(page, "program_exit_code",
                  knows_code ? cell_of(CELL_NUMBER, status->program_exit_code) : UNKNOWN_CELL);

    Text counts = {0};
    live_describe_counts(status, &counts);
    lines_add(&page->headline, TONE_PLAIN, "Wrote %s: %s", path, text_str(&counts));
    lines_add(&page->headline, TONE_PLAIN, "Recorded process %" PRIu64 " for %s, until %s%s",
              status->pid, show_duration(status->elapsed_ms * NS_PER_MS).text,
              endings[status->ending].words,
              status->program_was_stopped ? "; then ended the command" : "");
    describe_sampling(page, status);
    text_clear(&counts);
    shell_word_add(&counts, path);
    lines_add(&page->headline, TONE_QUIET, "Open it with: clrlens %s%s",
              path[0] == '-' ? "-- " : "", text_str(&counts));
    text_free(&counts);
    if (*status->shortfall.message)
        ARRAY_PUSH(page->verdicts, capture_gate_shortfall(status, &page->arena));
    add_warnings(page, status);
    return page;
}
