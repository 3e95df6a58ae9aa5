/* What each input is, and how far it can be trusted. */
#include "views/info/view.h"

#include "model/core/number.h"
#include "model/trace/platform.h"
#include "model/trace/trust.h"
#include "views/bench/view.h"
#include "views/cse/view.h"
#include "views/hardware/view.h"
#include "views/harness/view.h"
#include "views/native/view.h"
#include "views/page/page_inputs.h"
#include "views/pgo/view.h"

enum { LISTED_AT_MOST = 6 };

static const char *trust_of(const Input *input)
{
    return quality_has_gaps(&input->quality) ? "partial" : input->notes.count ? "caveats" : "whole";
}

void info_summarise_input(const Input *input, Text *out)
{
    const Trace *trace = input->trace;
    if (input->bench)
        bench_summarise(input, out);
    if (input->profile && !trace)
        pgo_summarise_profile(input, out);
    if (input->cse)
        cse_summarise(input, out);
    if (input->harness)
        harness_summarise(input, out);
    if (input->symbols)
        native_summarise_symbols(input, out);
    if (!trace)
        return;
    Arena arena = {0};
    if (trace->has_times)
        text_printf(out, "%s, ", show_duration((double)trace->duration).text);
    text_add(out, unit_describe(trace->ranked->unit, measure_total(trace->ranked), &arena));
    arena_free(&arena);
}

static void describe_samples(const Trace *trace, Lines *out)
{
    static const char *const samplers[] = {
        [MEASURE_CPU] = "CPU time",
        [MEASURE_THREAD_TIME] = "thread time, taken at safe points",
        [MEASURE_UNSTATED] = "a kind that the file does not state",
    };
    if (!trace->ranked->samples.count) {
        lines_add_fact(out, "Samples", "none");
        return;
    }
    SampleQuality quality = trust_sample_quality(trace);
    lines_add_fact(
        out, "Samples", "%s of %s", unit_describe(trace->ranked->unit, quality.total, &out->arena),
        trace->ranked->event ? measure_title(trace->ranked) : samplers[trace->ranked->kind]);
    lines_add_fact(out, "", "%s unresolved, ",
                   show_share(quality.total > 0 ? quality.unresolved / quality.total : 0).text);
    lines_extend(out, TONE_PLAIN, "%s",
                 trace->has_stacks ? show_counted((double)trace->threads.count, "thread").text
                                   : "no stacks");
    if (trace->ranked->kind == MEASURE_THREAD_TIME)
        lines_extend(out, TONE_PLAIN, "; %s managed, %s blocked or native",
                     show_count((double)quality.running).text,
                     show_count((double)quality.external).text);
}

static void describe_machine(const Trace *trace, Lines *out)
{
    lines_add_fact(out, "Machine", "%s, %zu processes",
                   show_counted(trace->cpu_count, "processor").text, trace->process_by_pid.count);
    if (trace->ranked->interval)
        lines_extend(out, TONE_PLAIN, ", sampled every %s",
                     show_duration((double)trace->ranked->interval).text);
    if (trace->focus == NO_ID)
        return;
    Text name = {0};
    trace_describe_process(trace, trace->focus, &name);
    lines_add_fact(out, "Process", "%s by default; `cost --processes` lists all", text_str(&name));
    text_free(&name);
}

static void describe_processes(const Trace *trace, Lines *out)
{
    if (trace->of_whole_machine) {
        describe_machine(trace, out);
        return;
    }
    size_t listed = 0;
    for (size_t i = 0; i < trace->processes.count; i++) {
        const Process *process = &trace->processes.items[i];
        if ((!process->pid && !process->name) || listed++ >= LISTED_AT_MOST)
            continue;
        lines_add_fact(
            out, listed == 1 ? "Process" : "", "%llu %s", (unsigned long long)process->pid,
            trace_text(trace, process->command_line ? process->command_line : process->name));
    }
    if (listed > LISTED_AT_MOST)
        lines_add_fact(out, "", "and %zu more", listed - LISTED_AT_MOST);
}

static void describe_intervals(const Trace *trace, Lines *out)
{
    Intervals intervals = intervals_find(trace);
    Text faults = {0};
    for (size_t i = 0; i < intervals.count; i++) {
        const Interval *interval = &intervals.items[i];
        double length = 0;
        for (size_t range = 0; range < interval->ranges.count; range++)
            length +=
                (double)(interval->ranges.items[range].to - interval->ranges.items[range].from);
        lines_add_fact(out, i ? "" : "Interval", "%s: %s, %s", trace_text(trace, interval->name),
                       show_counted((double)interval->occurrences, "time").text,
                       show_duration(length).text);
        text_clear(&faults);
        interval_describe_faults(interval, &faults);
        if (faults.len)
            lines_extend(out, TONE_DOUBT, "; %s", text_str(&faults));
    }
    text_free(&faults);
    intervals_free(&intervals);
}

static void describe_counters(const Trace *trace, Lines *out)
{
    Text totals = {0};
    hardware_summarise(trace, true, &totals);
    if (totals.len)
        lines_add_fact(out, "Hardware", "%s", text_str(&totals));
    text_free(&totals);
}

static void describe_trace(const Input *input, Lines *out)
{
    const Trace *trace = input->trace;
    const RuntimeEvidence *evidence = &trace->evidence;
    Text runtime = {0};
    trace_describe_runtime(trace, &runtime);
    if (trace->pointer_size) {
        text_separate(&runtime, ", ");
        text_printf(&runtime, "%u-byte pointers", trace->pointer_size);
    }
    if (runtime.len)
        lines_add_fact(out, "Runtime", "%s", text_str(&runtime));
    text_free(&runtime);
    if (trace->event_reader)
        lines_add_fact(out, "Events", "%s in %s, %s lost",
                       show_count((double)trace->event_count).text,
                       show_duration((double)trace->duration).text,
                       show_count((double)input->quality.lost_events).text);
    describe_samples(trace, out);
    if (trace->event_reader)
        lines_add_fact(out, "Methods", "%s R2R lookups, %s loads, %s rundown events%s",
                       show_count((double)evidence->entry_point_events).text,
                       show_count((double)evidence->load_events).text,
                       show_count((double)evidence->rundown_events).text,
                       evidence->from_startup ? ", from startup" : "");
    if (trace->started_utc)
        lines_add_fact(out, "Started", "%s", trace_text(trace, trace->started_utc));
    for (size_t i = 0; i < trace->asked_providers.count; i++) {
        const AskedProvider *asked = &trace->asked_providers.items[i];
        lines_add_fact(out, i ? "" : "Provider", "%s:0x%llX:%u", trace_text(trace, asked->name),
                       (unsigned long long)asked->keywords, asked->level);
    }
    describe_processes(trace, out);
    describe_intervals(trace, out);
    describe_counters(trace, out);
}

void info_describe_input(const Input *input, Lines *out)
{
    lines_add(out, TONE_STRONG, "%s", input->name);
    lines_add_fact(out, "Format", "%s, %s unpacked, %s", input->format_detail,
                   show_bytes((double)input->bytes).text,
                   input->quality.truncated ? "cut short" : "read to its end");
    if (input->trace)
        describe_trace(input, out);
    if (input->bench)
        bench_describe(input, out);
    if (input->profile)
        pgo_describe_profile(input, out);
    if (input->symbols)
        native_describe_symbols(input, out);
    for (size_t i = 0; i < input->notes.count; i++) {
        lines_add(out, TONE_DOUBT, "Warning  ");
        lines_extend(out, TONE_PLAIN, "%s", input->notes.items[i].text);
    }
}

static const Input *input_of(const Page *page, RowId row)
{
    return page->workspace->inputs.items[row];
}

static const Trace *trace_of(const Page *page, RowId row)
{
    return input_of(page, row)->trace;
}

static const Trace *trace_with_events(const Page *page, RowId row)
{
    const Trace *trace = trace_of(page, row);
    return trace && trace->event_reader ? trace : NULL;
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return input_of(page, row)->name;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    info_describe_input(input_of(page, row), out);
}

static Cell get_number(const Page *page, RowId row, Text *scratch)
{
    return cell_count(row + 1);
}

static Cell get_trust(const Page *page, RowId row, Text *scratch)
{
    return cell_text(trust_of(input_of(page, row)));
}

static Cell get_cut_at(const Page *page, RowId row, Text *scratch)
{
    const Quality *quality = &input_of(page, row)->quality;
    return quality->truncated ? cell_count(quality->whole_bytes) : UNKNOWN_CELL;
}

static Cell get_runtime(const Page *page, RowId row, Text *scratch)
{
    if (input_of(page, row)->trace)
        trace_describe_runtime(input_of(page, row)->trace, scratch);
    return cell_text(text_str(scratch));
}

static Cell get_counters(const Page *page, RowId row, Text *scratch)
{
    if (input_of(page, row)->trace)
        hardware_summarise(input_of(page, row)->trace, false, scratch);
    return cell_text(text_str(scratch));
}

/* Defines a column's getter over the row's `trace`, which is unknown unless `known` holds. */
#define TRACE_FACT(name, known, cell)                                                              \
    static Cell name(const Page *page, RowId row, Text *scratch)                                   \
    {                                                                                              \
        const Trace *trace = input_of(page, row)->trace;                                           \
        return trace && (known) ? (cell) : UNKNOWN_CELL;                                           \
    }

TRACE_FACT(get_duration, trace->has_times, cell_time(trace->duration))
TRACE_FACT(get_interval, trace->ranked->interval, cell_time(trace->ranked->interval))
TRACE_FACT(get_lost, trace->event_reader, cell_count(input_of(page, row)->quality.lost_events))
TRACE_FACT(get_samples, true, cell_of(CELL_COUNT, measure_sample_count(trace->ranked)))
TRACE_FACT(get_managed, trace->ranked->kind == MEASURE_THREAD_TIME,
           cell_count(trust_sample_quality(trace).running))
TRACE_FACT(get_unresolved, true, cell_of(CELL_COUNT, trust_sample_quality(trace).unresolved))
TRACE_FACT(get_stackless, trace->has_stacks,
           cell_of(CELL_COUNT, trust_sample_quality(trace).stackless))

FIELDS_OF(input_of)
FIELDS_OF(trace_of)
FIELDS_OF(trace_with_events)

static const Column columns[] = {
    {"number", "#", get_number, .width = 3, .rising = true,
     .help = "its position among the inputs"},
    {"name", "Input", TEXT_FIELD(input_of, name), .help = "the file, or the member of an archive"},
    {"format", "Format", TEXT_FIELD(input_of, format), .width = 12,
     .help = "its format, found from its content"},
    {"trust", "Trust", get_trust, .width = 7, .left = true,
     .help =
         "whole: no problem; caveats: it has warnings; partial: cut short, or events were lost"},
    {"dialect", TEXT_FIELD(input_of, format_detail)},
    {"runtime", .get = get_runtime, .left = true},
    {"cut_at_byte", .get = get_cut_at},
    {"duration_ms", .get = get_duration},
    {"pointer_size", FIELD(CELL_COUNT, trace_of, pointer_size), .zero_is_unknown = true},
    {"cpus", FIELD(CELL_COUNT, trace_of, cpu_count), .zero_is_unknown = true},
    {"sample_interval_ms", .get = get_interval},
    {"events", FIELD(CELL_COUNT, trace_with_events, event_count)},
    {"lost_events", .get = get_lost},
    {"samples", .get = get_samples},
    {"managed_samples", .get = get_managed},
    {"unresolved_samples", .get = get_unresolved},
    {"stackless_samples", .get = get_stackless},
    {"entry_point_events", FIELD(CELL_COUNT, trace_with_events, evidence.entry_point_events)},
    {"failed_entry_point_events",
     FIELD(CELL_COUNT, trace_with_events, evidence.failed_entry_point_events)},
    {"load_events", FIELD(CELL_COUNT, trace_with_events, evidence.load_events)},
    {"rundown_events", FIELD(CELL_COUNT, trace_with_events, evidence.rundown_events)},
    {"rundown", FIELD(CELL_FLAG, trace_with_events, evidence.rundown_complete)},
    {"from_startup", FIELD(CELL_FLAG, trace_with_events, evidence.from_startup)},
    {"counters", .get = get_counters, .left = true},
};

static bool build(Page *page, Error *error)
{
    static const RowSource rows = {.identity = identity, .detail = detail};
    const Workspace *workspace = page->workspace;
    page->lists_warnings = !workspace->notes.count;
    for (size_t i = 0; i < workspace->inputs.count; i++)
        page_show_input(page, workspace->inputs.items[i], workspace->inputs.items[i]->is_base);
    page->subtitle =
        arena_strdup(&page->arena, show_counted((double)workspace->inputs.count, "input").text);
    page_add_fact(page, "inputs", cell_count(workspace->inputs.count));
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->row_count = workspace->inputs.count;
    page->shows_details = true;
    return true;
}

static const Option *const options[] = {&OPTION_FILTER, NULL};

const View info_view = {
    .command = "info",
    .title = "Info",
    .arguments = "PATH...",
    .purpose = "what each input is, and how far it can be trusted",
    .options = options,
    .build = build,
};
