#include "loaders/perf/perf_script.h"

#include <math.h>
#include <string.h>

#include "loaders/export/event_choice.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/perf/script_line.h"
#include "model/core/number.h"

/* The default of kernel.perf_event_max_stack and of perf script --max-stack. */
enum { PERF_FRAME_LIMIT = 127 };

#define CUT_STACK_TEXT "\n"

typedef struct {
    int64_t time;
    uint64_t pid, tid;
    NameId command, event; /* in the export's texts */
    NameId measure;        /* the event, on whatever kind of core */
    double period;         /* NAN when not printed */
    StackId text_stack;
    bool idle;
} ScriptSample;

typedef struct {
    Export export;
    ARRAY(ScriptSample) samples;
    ScriptSample open; /* the sample whose frames are being read */
    uint64_t open_offset;
    bool is_open, started;
    bool ended_by_blank;
    IdList frames;
    NameId header_frame; /* the one on the header's own line, or 0 */
    bool has_times, has_pids, has_images;
    bool saw_double_mapping, saw_nameless_assembly;
} Script;

/* Where the first sample starts: a header, with a frame on its line or on the next one. */
static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    bool found = false;
    bool first = true;
    bool after_header = false;
    bool after_bare_header = false;
    Slice line;
    for (int others = 0;
         !found && others <= MOST_TITLE_LINES && line_reader_next_filled(&lines, &line);) {
        ScriptHeader header;
        Slice frame;
        Slice image = {"", 0};
        if (!first && text_table_is_code_fence(line))
            break;
        first = false;
        if (slice_starts(slice_trim(line), "#")) {
            after_header = after_bare_header = false;
            continue;
        }
        bool is_header = script_header_parse(line, &header);
        if (is_header && script_frame_parse(header.rest, &frame)) {
            script_frame_split(frame, &image);
            /* Without stacks, perf pads the command on the left. */
            bool padded = header.has_tid && header.event.len && frame.len && line.data[0] == ' ';
            found = header.has_time ? image.len || padded : image.len && padded;
        } else if (!is_header && script_frame_parse(line, &frame)) {
            /* perf pads an address to 16 characters after a tab. */
            bool padded = line.len > 17 && line.data[0] == '\t' && line.data[17] == ' ';
            script_frame_split(frame, &image);
            found = (after_header && (padded || image.len)) || (after_bare_header && padded);
        }
        after_header = is_header;
        after_bare_header = !is_header && script_bare_header_parse(line, &header);
        others += !(after_header && header.has_time && header.has_tid);
    }
    line_reader_free(&lines);
    return found;
}

/* These hold code that was made at run time, and are named after the pid. */
static bool is_generated_image(Slice file)
{
    return (slice_starts(file, "perf-") && slice_ends(file, ".map")) ||
           (slice_starts(file, "jitted-") && slice_ends(file, ".so"));
}

static VersionId read_frame(Export *export, uint32_t process, Slice text)
{
    Script *script = export->context;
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
    if (!frame_is_unresolved(symbol))
        return frame_of_symbol(trace, process, symbol, module);
    script->saw_double_mapping |= double_mapped;
    script->saw_nameless_assembly |= slice_ends(file, ".dll");
    return trace_unresolved_frame(trace, process, module);
}

static void close_sample(Script *script)
{
    Export *export = &script->export;
    /* A title that ends in a number reads as a command and a tid. */
    bool is_title = !script->samples.count && !script->frames.count && !script->open.event &&
                    !script->open.time && !script->header_frame;
    script->is_open &= !is_title;
    if (!script->is_open)
        return;
    export->trace->has_stacks |= script->frames.count > 0;
    if (!script->frames.count && script->header_frame)
        ARRAY_PUSH(script->frames, script->header_frame);
    if (script->frames.count == PERF_FRAME_LIMIT)
        ARRAY_PUSH(script->frames, names_intern(export->texts, slice_of(CUT_STACK_TEXT)));
    script->open.text_stack = export_text_stack(export, EMPTY_STACK, &script->frames);
    ARRAY_PUSH(script->samples, script->open);
    script->is_open = false;
}

/* Fails for a frame that lacks the image which the frames before it had, at the very end. */
static bool intern_frame(Script *script, Slice frame, NameId *id, Error *error)
{
    const LineReader *lines = &script->export.lines;
    if (lines->unended || !script->samples.count) {
        Slice image;
        script_frame_split(frame, &image);
        if (lines->unended && script->has_images && !image.len)
            return line_error(error, lines->number, "the frame is not whole");
        script->has_images |= image.len > 0;
    }
    *id = names_intern(script->export.texts, frame.len ? frame : slice_of("[unknown]"));
    return true;
}

/* With --buildid-mmap: PERF_RECORD_MMAP2 1/1: [0x5000(0x1000) @ 0x1000 <15df...>]: r-xp /bin/ls */
static void read_build_id(Trace *trace, Slice record)
{
    Slice before = slice_until(record, slice_find(record, ">]: "));
    Slice path = slice_from(record, before.len + sizeof ">]:");
    Slice id = slice_from(before, slice_find_last(before, '<') + 1);
    if (!scan_word(&path).len || !id.len)
        return;
    BuildId build = {
        names_intern(trace->names, frame_module_of_path(slice_file_name(slice_trim(path)))),
        names_intern(trace->names, id)};
    for (size_t i = 0; i < trace->build_ids.count; i++)
        if (trace->build_ids.items[i].module == build.module &&
            trace->build_ids.items[i].id == build.id)
            return;
    ARRAY_PUSH(trace->build_ids, build);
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

static bool read_header(Script *script, const ScriptHeader *header, Error *error)
{
    Export *export = &script->export;
    close_sample(script);
    script->started = true;
    script->open_offset = export->lines.offset;
    Slice rest = header->rest;
    if (slice_starts(rest, "PERF_RECORD_")) {
        uint64_t lost = 0;
        if (slice_starts(rest, "PERF_RECORD_MMAP2"))
            read_build_id(export->trace, rest);
        if (slice_starts(rest, "PERF_RECORD_LOST") && scan_whole(scan_last_word(&rest), &lost))
            export->input->quality.lost_events += lost;
        return true;
    }
    script->open =
        (ScriptSample){.time = header->time,
                       .pid = header->pid,
                       .tid = header->tid,
                       .command = names_intern(export->texts, header->command),
                       .event = names_intern(export->texts, header->event),
                       .period = header->has_period ? (double)header->period : NAN,
                       .idle = header->tid == 0 && slice_starts(header->command, "swapper")};
    script->is_open = true;
    script->ended_by_blank = false;
    script->has_times |= header->has_time;
    script->has_pids |= header->has_pid;
    script->frames.count = 0;
    script->header_frame = 0;
    Slice frame;
    return !script_frame_parse(rest, &frame) ||
           intern_frame(script, frame, &script->header_frame, error);
}

static bool add_frame(Script *script, Slice frame, Error *error)
{
    NameId id = 0;
    script->ended_by_blank = false;
    if (!script->is_open)
        return true;
    if (!intern_frame(script, frame, &id, error))
        return false;
    ARRAY_PUSH(script->frames, id);
    return true;
}

static bool read_line(Script *script, Slice line, Error *error)
{
    ScriptHeader header;
    Slice frame;
    if (line.len && line.data[0] == '\t' && script_frame_parse(line, &frame))
        return add_frame(script, frame, error);
    if (!slice_trim(line).len) {
        script->ended_by_blank = !script->export.lines.unended;
        return true;
    }
    if (line.data[0] == '#' || slice_starts(line, "PERF_RECORD_") || text_table_is_code_fence(line))
        return true;
    if (script_header_parse(line, &header))
        return read_header(script, &header, error);
    /* An editor may have changed or removed the tab. Source lines are indented by two. */
    if (script_frame_parse(line, &frame) && (slice_starts(line, "   ") || slice_ends(frame, ")")))
        return add_frame(script, frame, error);
    if (slice_starts(line, "  ") && !script->export.lines.unended)
        return true;
    if (!script->has_times && script_bare_header_parse(line, &header))
        return read_header(script, &header, error);
    if (!script->started)
        return true;
    if (line.data[0] != '\t' && (script->ended_by_blank || script->header_frame)) {
        close_sample(script);
        script->open_offset = script->export.lines.offset;
    }
    return line_error(error, script->export.lines.number,
                      "'%.*s' is neither a sample nor a frame; remove the line, and keep perf's "
                      "warnings (stderr) out of the file",
                      EXCERPT(line));
}

/* perf ends each stack with a blank line, but editors drop the last one. So a stack without it
 * counts as cut only if its outermost frame always had a caller before. */
static bool last_sample_is_cut(const Script *script)
{
    const Export *export = &script->export;
    if (!script->is_open || script->ended_by_blank || script->header_frame)
        return false;
    if (!script->frames.count)
        return export->trace->has_stacks || export->lines.unended;
    bool had_caller = false;
    for (size_t i = 1; i < export->text_stacks.nodes.count; i++) {
        StackNode node = export->text_stacks.nodes.items[i];
        if (node.version == ARRAY_LAST(script->frames) && node.caller == EMPTY_STACK)
            return false;
        had_caller |= node.version == ARRAY_LAST(script->frames);
    }
    return had_caller || export->lines.source->state == SOURCE_CUT;
}

/* How well an event measures time: the timers best, then cycles, the rest not at all. */
static int time_rank(Slice event)
{
    if (!event.len || slice_starts(event, "cpu-clock") || slice_starts(event, "task-clock"))
        return 2;
    slice_take_prefix(&event, "cpu/");
    return counts_all_cycles(event) && !slice_has(event, "cmask");
}

static uint32_t thread_of(Script *script, const ScriptSample *sample)
{
    Trace *trace = script->export.trace;
    uint32_t process = trace_process(trace, sample->pid);
    uint32_t thread = trace_thread(trace, process, sample->tid);
    /* A thread is renamed after it starts, so the last name wins. */
    NameId name = names_intern(trace->names, names_slice(script->export.texts, sample->command));
    trace->threads.items[thread].name = name;
    if (script->has_pids && (sample->pid == sample->tid || !trace->processes.items[process].name))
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

static bool has_periods(const Script *script, NameId event)
{
    for (size_t i = 0; i < script->samples.count; i++)
        if (script->samples.items[i].measure == event && isnan(script->samples.items[i].period))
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

static void add_samples(Script *script)
{
    Export *export = &script->export;
    EventChoice choice = {0};
    for (size_t i = 0; i < script->samples.count; i++) {
        ScriptSample *sample = &script->samples.items[i];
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
    bool weighs = has_periods(script, event);
    bool is_timer = rank == 2 && event_name.len; /* whose periods are nanoseconds */
    size_t idle_samples = 0;
    for (size_t i = 0; i < script->samples.count; i++) {
        const ScriptSample *sample = &script->samples.items[i];
        double weight = !weighs ? 1 : is_timer ? sample->period / NS_PER_MS : sample->period;
        if (sample->measure == event && sample->idle) {
            export->idle += weight;
            idle_samples++;
        }
        if (sample->idle)
            continue;
        uint32_t thread = thread_of(script, sample);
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
    export->trace->event_count = script->samples.count;
    if (script->has_times)
        export_settle_times(export, true);
    if (!script->has_pids)
        name_sole_process(export->trace);
    if (script->saw_double_mapping)
        EXPORT_NOTE(export, "perf.double-mapped",
                    "jitted code has no names; record again with DOTNET_PerfMapEnabled=1 and "
                    "DOTNET_EnableWriteXorExecute=0");
    if (script->saw_nameless_assembly)
        EXPORT_NOTE(export, "perf.nameless-r2r",
                    "R2R code has no names, since a perf map lists only jitted code; to name it, "
                    "record with `perf record -k 1` and run `perf inject --jit`");
}

static bool load(const Loading *loading, Error *error)
{
    Script script = {.export = export_begin(loading, "perf script")};
    Export *export = &script.export;
    export->read_frame = read_frame;
    export->context = &script;
    bool whole = true;
    Slice line;
    while (whole && line_reader_next(&export->lines, &line))
        whole = read_line(&script, line, error);
    bool ok = export_end_of_lines(export, whole, error);
    if (ok && (!whole || last_sample_is_cut(&script)))
        export_mark_cut(export, script.open_offset, "the file ends inside a sample");
    else
        close_sample(&script);
    if (ok)
        add_samples(&script);
    ARRAY_FREE(script.samples);
    ARRAY_FREE(script.frames);
    return export_finish(export, ok);
}

const Format perf_script_format = {"perf-script", recognise, load};
