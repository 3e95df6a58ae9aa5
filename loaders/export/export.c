#include "loaders/export/export.h"

#include <math.h>
#include <string.h>

#include "loaders/io/scan.h"
#include "model/core/number.h"

static VersionId read_any_frame(Export *export, uint32_t process, Slice text)
{
    return frame_of_text(export->trace, process, text, (FrameHints){.tier = CODE_UNKNOWN});
}

VersionId export_read_shown_frame(Export *export, uint32_t process, Slice text)
{
    if (slice_is(text, trace_marker_name(MARKER_LEFT_OUT)))
        return export_left_out_frame(export, process, 0);
    if (slice_is(text, "BROKEN") || slice_is(text, trace_marker_name(MARKER_CUT_STACK)))
        return trace_marker_frame(export->trace, process, MARKER_CUT_STACK);
    return frame_of_text(export->trace, process, text,
                         (FrameHints){.tier = CODE_UNKNOWN, .may_be_csharp = true});
}

Export export_begin(const Loading *loading, const char *dialect)
{
    Export export = {.input = loading->input,
                     .trace = trace_new(loading->names),
                     .lines = line_reader_open(loading->source),
                     .read_frame = read_any_frame,
                     .texts = names_new()};
    stacks_init(&export.text_stacks);
    export.input->trace = export.trace;
    export.input->format_detail = dialect;
    export.trace->ranked->kind = MEASURE_UNSTATED;
    return export;
}

void export_mark_cut(Export *export, uint64_t offset, const char *reason)
{
    Quality *quality = &export->input->quality;
    quality->truncated = true;
    quality->whole_bytes = offset;
    quality->cut_reason = arena_strdup(&export->input->arena, reason);
}

bool export_end_of_lines(Export *export, bool ok, Error *error)
{
    const LineReader *lines = &export->lines;
    if (ok || !lines->unended)
        return ok && line_reader_check(lines, error);
    export_mark_cut(export, lines->offset,
                    arena_printf(&export->input->arena, "the file ends inside line %llu",
                                 (unsigned long long)lines->number));
    return true;
}

void export_doubt_last_line(Export *export)
{
    if (export->lines.unended && !export->input->quality.truncated)
        EXPORT_NOTE(export, "export.unended-line",
                    "line %llu has no line end and was read as whole; if the file was cut there, "
                    "its last field is wrong",
                    (unsigned long long)export->lines.number);
}

bool export_finish(Export *export, bool ok)
{
    double total = measure_total(export->trace->ranked);
    if (export->idle > 0)
        EXPORT_NOTE(export, "export.idle",
                    "idle processors are left out; they were %s of the export",
                    show_share(export->idle / (total + export->idle)).text);
    if (export->left_out > 0)
        EXPORT_NOTE(export, "export.rows-left-out",
                    "%s of the total is in rows that the export does not list; it is shown as %s",
                    show_share(export->left_out / total).text, trace_marker_name(MARKER_LEFT_OUT));
    line_reader_free(&export->lines);
    names_free(export->texts);
    map_free(&export->frame_by_text);
    map_free(&export->process_by_name);
    stacks_free(&export->text_stacks);
    map_free(&export->stack_by_text_stack);
    ARRAY_FREE(export->path);
    return ok;
}

uint32_t export_process(Export *export, uint64_t pid, Slice name)
{
    Trace *trace = export->trace;
    NameId name_id = names_intern(trace->names, name);
    for (uint64_t key = pid ^ map_pair(name_id, 0);; key += 0x9E3779B97F4A7C15U) {
        uint32_t *id = map_slot(&export->process_by_name, key);
        if (*id == NO_ID) {
            *id = (uint32_t)trace->processes.count;
            ARRAY_PUSH(trace->processes, (Process){.pid = pid, .name = name_id});
            map_put(&trace->process_by_pid, pid, *id);
        }
        const Process *process = &trace->processes.items[*id];
        if (process->pid == pid && process->name == name_id)
            return *id;
    }
}

Slice export_split_process_label(Slice label, uint64_t *pid)
{
    *pid = 0;
    size_t open = slice_find_last(label, '(');
    Slice inside = slice_from(slice_until(label, label.len - 1), open + 1);
    bool has_pid = slice_ends(label, ")") &&
                   (scan_whole(slice_trim(inside), pid) || slice_is(slice_trim(inside), "-1"));
    return has_pid ? slice_trim(slice_until(label, open)) : label;
}

uint32_t export_labelled_process(Export *export, Slice label)
{
    uint64_t pid = 0;
    Slice name = export_split_process_label(label, &pid);
    return export_process(export, pid, name);
}

bool export_label_is_idle(Slice label)
{
    uint64_t pid = 0;
    return slice_starts(label, "Idle") &&
           slice_is(export_split_process_label(label, &pid), "Idle") && pid == 0;
}

VersionId export_frame_by_id(Export *export, uint32_t process, NameId text)
{
    uint32_t *frame = map_slot(&export->frame_by_text, map_pair(process, text));
    if (*frame == NO_ID)
        *frame = export->read_frame(export, process, names_slice(export->texts, text));
    return *frame;
}

VersionId export_frame(Export *export, uint32_t process, Slice text)
{
    return export_frame_by_id(export, process, names_intern(export->texts, text));
}

VersionId export_left_out_frame(Export *export, uint32_t process, NameId module)
{
    Slice name = slice_of(trace_marker_name(MARKER_LEFT_OUT));
    Method method = trace_spell_plain(export->trace, name, METHOD_MARKER);
    method.process = process;
    method.module = module;
    return trace_named_frame(export->trace, method, CODE_UNKNOWN);
}

StackId export_text_stack(Export *export, StackId callers, const IdList *texts_leaf_first)
{
    for (size_t i = texts_leaf_first->count; i-- > 0;)
        callers = stacks_push(&export->text_stacks, callers, texts_leaf_first->items[i]);
    return callers;
}

StackId export_resolve_text_stack(Export *export, uint32_t process, StackId text_stack)
{
    const StackNode *nodes = export->text_stacks.nodes.items;
    StackId stack = NO_ID;
    export->path.count = 0;
    for (StackId at = text_stack; stack == NO_ID; at = nodes[at].caller) {
        stack = at == EMPTY_STACK ? EMPTY_STACK
                                  : map_get(&export->stack_by_text_stack, map_pair(process, at));
        if (stack == NO_ID)
            ARRAY_PUSH(export->path, at);
    }
    while (export->path.count) {
        StackId at = export->path.items[--export->path.count];
        stack = stacks_push(&export->trace->stacks, stack,
                            export_frame_by_id(export, process, nodes[at].version));
        map_put(&export->stack_by_text_stack, map_pair(process, at), stack);
    }
    return stack;
}

static Sample with_a_frame(Trace *trace, Sample sample)
{
    if (sample.stack == EMPTY_STACK) {
        uint32_t process = trace->threads.items[sample.thread].process;
        sample.stack = stacks_push(&trace->stacks, EMPTY_STACK,
                                   trace_marker_frame(trace, process, MARKER_NO_STACK));
    }
    return sample;
}

void export_add_sample(Export *export, Sample sample, double weight)
{
    if (weight > 0)
        samples_add_weighted(&export->trace->ranked->samples, with_a_frame(export->trace, sample),
                             weight);
}

void export_add_counter_sample(Export *export, NameId counter, Sample sample, double events,
                               bool is_ranked)
{
    HardwareCounter *own = trace_counter(export->trace, counter);
    if (!own)
        return;
    own->measure->is_ranked_too = is_ranked;
    if (isnan(events))
        own->measure->unit = UNIT_SAMPLE;
    samples_add_weighted(&own->measure->samples, with_a_frame(export->trace, sample),
                         isnan(events) ? 1 : events);
}

void export_add_flat(Export *export, VersionId frame, double weight)
{
    Trace *trace = export->trace;
    Sample sample = {.thread = trace_thread(trace, trace_method_of(trace, frame)->process, 0),
                     .stack = stacks_push(&trace->stacks, EMPTY_STACK, frame)};
    export_add_sample(export, sample, weight);
}

void export_settle_times(Export *export, bool from_first_sample)
{
    Trace *trace = export->trace;
    int64_t start = from_first_sample ? TIME_NEVER : 0;
    for (size_t n = 0; n < trace->measures.count; n++)
        FOR_EACH_SAMPLE (sample, &trace->measures.items[n]->samples)
            start = MIN(start, sample.time);
    for (size_t n = 0; n < trace->measures.count; n++) {
        Samples *samples = &trace->measures.items[n]->samples;
        FOR_EACH_SAMPLE (sample, samples) {
            samples->time[sample.index] -= start;
            trace->duration = MAX(trace->duration, sample.time - start);
        }
    }
    trace->has_times = true;
}

bool export_time_from_units(double value, double ns_per_unit, int64_t *ns)
{
    bool fits = fabs(value * ns_per_unit) < 4e18;
    *ns = fits ? llround(value * ns_per_unit) : 0;
    return fits;
}
