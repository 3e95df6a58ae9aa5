#include "loaders/perf/perf_script.h"

#include <math.h>
#include <string.h>

#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/perf/samples.h"
#include "loaders/perf/script_line.h"

typedef struct {
    PerfSamples perf;
    NamedSample open; /* the sample whose frames are being read */
    uint64_t open_offset;
    bool is_open, started;
    bool ended_by_blank;
    IdList frames;
    NameId header_frame; /* the one on the header's own line, or 0 */
    bool has_images;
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

static void close_sample(Script *script)
{
    Export *export = &script->perf.export;
    /* A title that ends in a number reads as a command and a tid. */
    bool is_title = !script->perf.samples.count && !script->frames.count && !script->open.event &&
                    !script->open.time && !script->header_frame;
    script->is_open &= !is_title;
    if (!script->is_open)
        return;
    export->trace->has_stacks |= script->frames.count > 0;
    if (!script->frames.count && script->header_frame)
        ARRAY_PUSH(script->frames, script->header_frame);
    perf_samples_add(&script->perf, script->open, &script->frames);
    script->is_open = false;
}

/* Fails for a frame that lacks the image which the frames before it had, at the very end. */
static bool intern_frame(Script *script, Slice frame, NameId *id, Error *error)
{
    const LineReader *lines = &script->perf.export.lines;
    if (lines->unended || !script->perf.samples.count) {
        Slice image;
        script_frame_split(frame, &image);
        if (lines->unended && script->has_images && !image.len)
            return line_error(error, lines->number, "the frame is not whole");
        script->has_images |= image.len > 0;
    }
    *id = names_intern(script->perf.export.texts, frame.len ? frame : slice_of("[unknown]"));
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

static bool read_header(Script *script, const ScriptHeader *header, Error *error)
{
    Export *export = &script->perf.export;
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
        (NamedSample){.time = header->time,
                      .pid = header->pid,
                      .tid = header->tid,
                      .command = names_intern(export->texts, header->command),
                      .event = names_intern(export->texts, header->event),
                      .period = header->has_period ? (double)header->period : NAN,
                      .idle = header->tid == 0 && slice_starts(header->command, "swapper")};
    script->is_open = true;
    script->ended_by_blank = false;
    script->perf.has_times |= header->has_time;
    script->perf.has_pids |= header->has_pid;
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
        script->ended_by_blank = !script->perf.export.lines.unended;
        return true;
    }
    if (line.data[0] == '#' || slice_starts(line, "PERF_RECORD_") || text_table_is_code_fence(line))
        return true;
    if (script_header_parse(line, &header))
        return read_header(script, &header, error);
    /* An editor may have changed or removed the tab. Source lines are indented by two. */
    if (script_frame_parse(line, &frame) && (slice_starts(line, "   ") || slice_ends(frame, ")")))
        return add_frame(script, frame, error);
    if (slice_starts(line, "  ") && !script->perf.export.lines.unended)
        return true;
    if (!script->perf.has_times && script_bare_header_parse(line, &header))
        return read_header(script, &header, error);
    if (!script->started)
        return true;
    if (line.data[0] != '\t' && (script->ended_by_blank || script->header_frame)) {
        close_sample(script);
        script->open_offset = script->perf.export.lines.offset;
    }
    return line_error(error, script->perf.export.lines.number,
                      "'%.*s' is neither a sample nor a frame; remove the line, and keep perf's "
                      "warnings (stderr) out of the file",
                      EXCERPT(line));
}

/* perf ends each stack with a blank line, but editors drop the last one. So a stack without it
 * counts as cut only if its outermost frame always had a caller before. */
static bool last_sample_is_cut(const Script *script)
{
    const Export *export = &script->perf.export;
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

static bool load(const Loading *loading, Error *error)
{
    Script script = {0};
    perf_samples_begin(&script.perf, loading, "perf script");
    script.perf.is_of_text = true;
    Export *export = &script.perf.export;
    bool whole = true;
    Slice line;
    while (whole && line_reader_next(&export->lines, &line))
        whole = read_line(&script, line, error);
    bool ok = export_end_of_lines(export, whole, error);
    if (ok && (!whole || last_sample_is_cut(&script)))
        export_mark_cut(export, script.open_offset, "the file ends inside a sample");
    else
        close_sample(&script);
    ARRAY_FREE(script.frames);
    return perf_samples_finish(&script.perf, ok);
}

const Format perf_script_format = {"perf-script", recognise, load};
