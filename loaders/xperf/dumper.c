/* xperf -a dumper: a header that declares the columns of each kind, then one event on each line. */
#include <math.h>
#include <string.h>

#include "loaders/export/event_choice.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/native/symbols.h"
#include "loaders/xperf/dump_counters.h"
#include "loaders/xperf/dump_images.h"
#include "loaders/xperf/dump_rows.h"
#include "loaders/xperf/dump_stacks.h"
#include "loaders/xperf/xperf.h"
#include "model/core/number.h"
#include "model/trace/trust.h"

#define TIMER_EVENT "SampledProfile"

typedef struct {
    StackRow leaf;
    NameId process, event; /* in the export's texts; the process is 0 when idle */
    uint32_t count;
    NameId counter;    /* in the trace's names; 0 for the timer */
    uint32_t interval; /* of the counter or the timer; NO_ID when unknown */
} DumpSample;

typedef struct {
    Export export;
    DumpRows rows;
    DumpStacks stacks;
    DumpCounters counters;
    DumpImages images;
    IdList counter_columns;
    ARRAY(DumpSample) samples;
    NameId timer;     /* as a source of samples; 0 before its first */
    Map thread_names; /* by pid and tid */
    Text scratch;
} XperfDump;

/* Leaves the reader just past BeginHeader. */
static bool find_header(LineReader *lines)
{
    Slice line;
    for (int titles = 0; titles <= MOST_TITLE_LINES && line_reader_next_filled(lines, &line);
         titles++) {
        if (titles && text_table_is_code_fence(line))
            break;
        if (slice_is(dump_line_kind(line), "BeginHeader"))
            return true;
    }
    return false;
}

static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    bool has_header = find_header(&lines);
    bool found = false;
    Slice line;
    for (int i = 0; has_header && !found && i < 8 && line_reader_next_filled(&lines, &line); i++)
        found = slice_has(line, "TimeStamp") || slice_has(line, "timestamp") ||
                slice_has(line, "TIMESTAMP");
    line_reader_free(&lines);
    return found;
}

static void name_counters(XperfDump *dump)
{
    const RowLayout *layout = dump->rows.layout;
    for (uint32_t i = 1; i < layout->width && dump->counter_columns.count < MOST_HARDWARE_COUNTERS;
         i++) {
        if (i == layout->columns[FIELD_TIME] || i == layout->columns[FIELD_THREAD])
            continue;
        ARRAY_PUSH(dump->counter_columns, i);
        ARRAY_PUSH(dump->counters.names,
                   names_intern(dump->export.trace->names, text_row_cell(&dump->rows.row, i)));
    }
}

static bool read_header(XperfDump *dump, Error *error)
{
    LineReader *lines = &dump->export.lines;
    Slice line;
    for (find_header(lines); line_reader_next_filled(lines, &line);) {
        if (slice_is(dump_line_kind(line), "EndHeader"))
            return true;
        if (!dump_rows_declare(&dump->rows, line, error))
            return false;
        if (dump->rows.layout && dump->rows.layout->kind == ROW_COUNTERS)
            name_counters(dump);
    }
    return line_reader_check(lines, error) &&
           line_error(error, lines->number,
                      "the file ends before EndHeader; copy or dump the trace again");
}

static uint64_t stated_number(Slice line, const char *label)
{
    Slice rest = slice_from(line, slice_find(line, label) + strlen(label));
    uint64_t value = 0;
    scan_whole(dump_line_kind(rest), &value);
    return value;
}

static void read_summary(XperfDump *dump, Slice line)
{
    Export *export = &dump->export;
    uint64_t buffers = stated_number(line, "Buffers lost:");
    /* How many events a lost buffer held is not known, so each counts as one. */
    export->input->quality.lost_events = stated_number(line, "Events Lost:") + buffers;
    trust_note_lost_buffers(export->input, "xperf.lost-buffers", buffers);
    export->trace->pointer_size = stated_number(line, "PointerSize:") == 4 ? 4 : 8;
}

static bool read_field(const XperfDump *dump, DumpField field, uint64_t *value, Error *error)
{
    return dump_rows_number(&dump->rows, dump->rows.layout->columns[field], value, error);
}

/* The time and the thread, which every kind of row has or may have. */
static bool read_place(XperfDump *dump, StackRow *row, Error *error)
{
    uint64_t microseconds = 0;
    if (!read_field(dump, FIELD_TIME, &microseconds, error))
        return false;
    if (microseconds > INT64_MAX / 2000)
        return line_error(error, dump->export.lines.number,
                          "the time is too large; correct or remove the line");
    row->time = (int64_t)microseconds * 1000;
    dump->export.trace->duration = MAX(dump->export.trace->duration, row->time);
    return read_field(dump, FIELD_THREAD, &row->tid, error);
}

static bool is_kernel_frame(const XperfDump *dump, uint64_t address, Slice frame)
{
    if (address)
        return address >> (dump->export.trace->pointer_size == 4 ? 31 : 63) != 0;
    Slice image = slice_until(frame, slice_find(frame, "!"));
    return slice_ends(image, ".sys") || slice_starts(image, "ntoskrnl") ||
           slice_starts(image, "ntkrnl") || slice_is(image, "hal.dll");
}

static NameId intern_frame(XperfDump *dump, Slice text, bool is_caller)
{
    uint64_t address = 0;
    if (!is_caller || !dump_frame_is_address(text, &address))
        return names_intern(dump->export.texts, text);
    text_clear(&dump->scratch);
    text_add_slice(&dump->scratch, text);
    text_add(&dump->scratch, RETURN_MARK);
    return names_intern(dump->export.texts, text_slice(&dump->scratch));
}

static bool read_frame(XperfDump *dump, StackRow *row, Error *error)
{
    Slice text = dump_rows_text(&dump->rows, FIELD_TEXT);
    if (dump->export.lines.unended && !frame_has_module(text))
        return line_error(error, dump->export.lines.number, "the frame is incomplete");
    if (!read_field(dump, FIELD_NUMBER, &row->number, error) ||
        !read_field(dump, FIELD_ADDRESS, &row->address, error))
        return false;
    row->text = intern_frame(dump, text, dump->rows.layout->kind == ROW_STACK && row->number > 1);
    row->in_kernel = is_kernel_frame(dump, row->address, text);
    return true;
}

/* "Stack, time, thread, leaf, caller, ...": a whole stack on one line. */
static bool read_stack_line(XperfDump *dump, Slice line, Error *error)
{
    enum { FIRST_FRAME = 3 };
    TextRow *cells = &dump->rows.row;
    text_row_split(cells, line, dump->rows.separator);
    StackRow row = {0};
    if (!read_place(dump, &row, error))
        return false;
    while (cells->cells.count > FIRST_FRAME && !ARRAY_LAST(cells->cells).text.len)
        cells->cells.count--;
    for (size_t first = FIRST_FRAME, last; first < cells->cells.count; first = last + 1) {
        for (last = first;
             last + 1 < cells->cells.count && !frame_has_module(text_row_cell(cells, last + 1));)
            last++;
        Slice start = cells->cells.items[first].raw;
        Slice end = cells->cells.items[last].raw;
        Slice text = last == first ? text_row_cell(cells, first)
                                   : (Slice){start.data, (size_t)(end.data - start.data) + end.len};
        row.number++;
        row.text = intern_frame(dump, text, row.number > 1);
        row.in_kernel = is_kernel_frame(dump, 0, text);
        dump_stacks_add(&dump->stacks, &dump->export, &row);
    }
    return true;
}

static bool read_stack(XperfDump *dump, Slice line, Error *error)
{
    const size_t *columns = dump->rows.layout->columns;
    bool fits = dump_rows_split(&dump->rows, line, error);
    Slice number = columns[FIELD_NUMBER] == NO_COLUMN ? slice_of("?!?")
                                                      : dump_rows_text(&dump->rows, FIELD_NUMBER);
    if (memchr(number.data, '!', number.len))
        return read_stack_line(dump, line, error);
    StackRow row = {0};
    if (!fits || !read_place(dump, &row, error) || !read_frame(dump, &row, error))
        return false;
    dump_stacks_add(&dump->stacks, &dump->export, &row);
    return true;
}

static bool read_sample(XperfDump *dump, StackRow leaf, Error *error)
{
    Names *texts = dump->export.texts;
    if (!read_frame(dump, &leaf, error))
        return false;
    Slice process = dump_rows_text(&dump->rows, FIELD_PROCESS);
    Slice source = dump_rows_text(&dump->rows, FIELD_SOURCE);
    text_clear(&dump->scratch);
    text_add(&dump->scratch, dump->rows.layout->name);
    if (source.len)
        text_printf(&dump->scratch, " %.*s", EXCERPT(source));
    DumpSample sample = {.leaf = leaf,
                         .process =
                             export_label_is_idle(process)
                                 ? 0
                                 : names_intern(texts, process.len ? process : slice_of("?")),
                         .event = names_intern(texts, text_slice(&dump->scratch)),
                         .count = (uint32_t)MIN(MAX(leaf.number, 1U), UINT32_MAX)};
    Names *names = dump->export.trace->names;
    if (dump->rows.layout->kind == ROW_COUNTER_SAMPLE)
        sample.counter = dump_counter_of_source(names, source);
    else if (!dump->timer)
        dump->timer = hardware_source_name(names, 0);
    sample.interval =
        map_get(&dump->counters.interval_by_source, sample.counter ? sample.counter : dump->timer);
    ARRAY_PUSH(dump->samples, sample);
    return true;
}

static bool read_interval(XperfDump *dump, Error *error)
{
    uint64_t interval = 0;
    if (!read_field(dump, FIELD_NUMBER, &interval, error))
        return false;
    Names *names = dump->export.trace->names;
    Slice source = dump_rows_text(&dump->rows, FIELD_SOURCE);
    NameId counter = slice_is(source, "Timer") ? hardware_source_name(names, 0)
                                               : dump_counter_of_source(names, source);
    map_put(&dump->counters.interval_by_source, counter,
            interval && interval < NO_ID ? (uint32_t)interval : NO_ID);
    return true;
}

static bool read_counters(XperfDump *dump, const StackRow *place, Error *error)
{
    CounterReading reading = {.time = place->time, .tid = place->tid};
    for (size_t i = 0; i < dump->counter_columns.count; i++)
        if (!dump_rows_number(&dump->rows, dump->counter_columns.items[i], &reading.values[i],
                              error))
            return false;
    dump_counters_read(&dump->counters, &reading);
    return true;
}

static bool read_switch(XperfDump *dump, const StackRow *place, Error *error)
{
    ContextSwitch event = {.time = place->time,
                           .old_tid = place->tid,
                           .old_process = dump_rows_text(&dump->rows, FIELD_PROCESS)};
    if (!read_field(dump, FIELD_CPU, &event.cpu, error) ||
        !read_field(dump, FIELD_NEW_THREAD, &event.new_tid, error))
        return false;
    dump_counters_switch(&dump->counters, &dump->export, &event);
    return true;
}

static bool read_image(XperfDump *dump, int64_t time, Error *error)
{
    DumpImage image = {
        .loaded = strcmp(dump->rows.layout->name, "I-Start") == 0 ? time : TIME_UNKNOWN,
        .path = names_intern(dump->export.texts, dump_rows_text(&dump->rows, FIELD_TEXT))};
    export_split_process_label(dump_rows_text(&dump->rows, FIELD_PROCESS), &image.pid);
    if (!read_field(dump, FIELD_ADDRESS, &image.start, error) ||
        !read_field(dump, FIELD_END_ADDRESS, &image.end, error))
        return false;
    dump_images_add(&dump->images, image);
    return true;
}

static void read_thread_name(XperfDump *dump, uint64_t tid)
{
    uint64_t pid = 0;
    export_split_process_label(dump_rows_text(&dump->rows, FIELD_PROCESS), &pid);
    map_put(&dump->thread_names, map_pair((uint32_t)pid, (uint32_t)tid),
            names_intern(dump->export.trace->names, dump_rows_text(&dump->rows, FIELD_TEXT)));
}

static bool read_other(XperfDump *dump, Slice kind, Slice line, Error *error)
{
    const LineReader *lines = &dump->export.lines;
    if (slice_starts(kind, "OS Version:"))
        read_summary(dump, line);
    if (slice_is(kind, "DbgId/RSDS")) {
        text_row_split(&dump->rows.row, line, dump->rows.separator);
        dump_images_add_pdb(&dump->images, dump->export.trace, &dump->rows.row);
    }
    if (slice_is(kind, "BeginHeader"))
        return line_error(error, lines->number,
                          "a second dump starts here; put each in a file of its own");
    bool only_kind =
        kind.data + kind.len == line.data + line.len && !text_table_is_code_fence(line);
    return !(lines->unended && only_kind) ||
           line_error(error, lines->number, "the row is incomplete");
}

static bool read_line(XperfDump *dump, Slice line, Error *error)
{
    Slice kind = dump_line_kind(line);
    if (!dump_rows_select(&dump->rows, kind, error))
        return false;
    DumpRowKind row_kind = dump->rows.layout ? dump->rows.layout->kind : ROW_OTHER;
    if (row_kind == ROW_STACK)
        return read_stack(dump, line, error);
    dump->export.trace->event_count += kind.len && !slice_starts(kind, "OS Version:");
    if (row_kind == ROW_OTHER || (row_kind == ROW_SWITCH && !dump->counters.waiting.count))
        return read_other(dump, kind, line, error);
    StackRow place = {0};
    if (!dump_rows_split(&dump->rows, line, error) || !read_place(dump, &place, error))
        return false;
    switch (row_kind) {
    case ROW_COUNTERS:
        return read_counters(dump, &place, error);
    case ROW_INTERVAL:
        return read_interval(dump, error);
    case ROW_SWITCH:
        return read_switch(dump, &place, error);
    case ROW_IMAGE:
        return read_image(dump, place.time, error);
    case ROW_MARK:
        trace_add_text_mark(dump->export.trace, place.time, NO_ID,
                            dump_rows_text(&dump->rows, FIELD_TEXT));
        return true;
    case ROW_THREAD_NAME:
        read_thread_name(dump, place.tid);
        return true;
    default:
        return read_sample(dump, place, error);
    }
}

static int time_rank(Slice event)
{
    return slice_is(event, TIMER_EVENT);
}

/* Whether the event's samples all have an interval, and not the same. */
static bool interval_varies(const XperfDump *dump, NameId event)
{
    uint32_t first = NO_ID;
    bool varies = false;
    for (size_t i = 0; i < dump->samples.count; i++) {
        const DumpSample *sample = &dump->samples.items[i];
        if (sample->event != event)
            continue;
        if (sample->interval == NO_ID)
            return false;
        first = first == NO_ID ? sample->interval : first;
        varies |= sample->interval != first;
    }
    return varies;
}

static double weight_of(const DumpSample *sample, bool by_interval)
{
    enum { TIMER_TICKS_PER_MS = 10000 };
    double events = (double)sample->count * (by_interval ? sample->interval : 1);
    return by_interval && !sample->counter ? events / TIMER_TICKS_PER_MS : events;
}

/* The weight is 0 for a sample that is not ranked. A sample with no stack among samples that have
 * one has lost its callers. */
static void add_sample(XperfDump *dump, const DumpSample *sample, StackId text_stack, double weight)
{
    Export *export = &dump->export;
    Trace *trace = export->trace;
    uint32_t process = export_labelled_process(export, names_slice(export->texts, sample->process));
    uint32_t thread = trace_thread(trace, process, sample->leaf.tid);
    StackId stack = export_resolve_text_stack(export, process, text_stack);
    if (text_stack == EMPTY_STACK) {
        if (trace->has_stacks)
            stack = stacks_push(&trace->stacks, stack,
                                trace_marker_frame(trace, process, MARKER_CUT_STACK));
        stack = stacks_push(&trace->stacks, stack,
                            export_frame_by_id(export, process, sample->leaf.text));
    }
    Sample resolved = {.time = sample->leaf.time, .thread = thread, .stack = stack};
    trace->ranked->aggregated |= weight > 0 && sample->count > 1;
    export_add_sample(export, resolved, weight);
    if (sample->counter)
        export_add_counter_sample(export, sample->counter, resolved,
                                  sample->interval == NO_ID ? NAN : (double)sample->interval,
                                  weight > 0);
}

static void name_threads(XperfDump *dump)
{
    Trace *trace = dump->export.trace;
    for (size_t i = 0; i < trace->threads.count; i++) {
        Thread *thread = &trace->threads.items[i];
        uint32_t pid = (uint32_t)trace->processes.items[thread->process].pid;
        uint32_t name = map_get(&dump->thread_names, map_pair(pid, (uint32_t)thread->tid));
        thread->name = name == NO_ID ? 0 : name;
    }
}

static void add_samples(XperfDump *dump)
{
    Export *export = &dump->export;
    EventChoice choice = {0};
    for (size_t i = 0; i < dump->samples.count; i++)
        event_choice_count(&choice, dump->samples.items[i].event);
    NameId event = event_choice_settle(&choice, export, time_rank);
    bool by_interval = interval_varies(dump, event);
    if (by_interval)
        export->trace->ranked->unit = export->trace->ranked->event ? UNIT_EVENT : UNIT_MS;
    dump_stacks_close(&dump->stacks, export);
    StackId *text_stacks = xcalloc(dump->samples.count, sizeof *text_stacks);
    for (size_t i = 0; i < dump->samples.count; i++) {
        const DumpSample *sample = &dump->samples.items[i];
        if (sample->process)
            text_stacks[i] = dump_stacks_find(&dump->stacks, export, &sample->leaf);
        export->trace->has_stacks |= sample->event == event && text_stacks[i] != EMPTY_STACK;
    }
    for (size_t i = 0; i < dump->samples.count; i++) {
        const DumpSample *sample = &dump->samples.items[i];
        double weight = sample->event == event ? weight_of(sample, by_interval) : 0;
        if (sample->process)
            add_sample(dump, sample, text_stacks[i], weight);
        else
            export->idle += weight;
    }
    free(text_stacks);
    name_threads(dump);
    if (!dump->samples.count && !export->trace->hardware.slices.count)
        EXPORT_NOTE(export, "xperf.no-samples",
                    "the dump has no " TIMER_EVENT " rows; record with: xperf -on "
                    "PROC_THREAD+LOADER+PROFILE -stackwalk Profile");
}

static bool load(const Loading *loading, Error *error)
{
    XperfDump dump = {.export = export_begin(loading, "xperf dumper text")};
    Export *export = &dump.export;
    dump.rows.lines = &export->lines;
    export->read_frame = dump_images_read_frame;
    export->context = &dump.images;
    symbols_attach(export->trace, loading);
    export->trace->has_times = true;
    bool has_header = read_header(&dump, error);
    bool ok = has_header;
    Slice line;
    while (ok && line_reader_next_filled(&export->lines, &line))
        ok = read_line(&dump, line, error);
    ok = has_header && export_end_of_lines(export, ok, error);
    if (ok)
        add_samples(&dump);
    export_doubt_last_line(export);
    dump_counters_finish(&dump.counters, export);
    dump_images_finish(&dump.images, export);
    dump_stacks_free(&dump.stacks);
    dump_rows_free(&dump.rows);
    ARRAY_FREE(dump.counter_columns);
    ARRAY_FREE(dump.samples);
    map_free(&dump.thread_names);
    text_free(&dump.scratch);
    return export_finish(export, ok);
}

const Format xperf_dumper_format = {"xperf-dumper", recognise, load};
