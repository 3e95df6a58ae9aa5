#include "loaders/speedscope/speedscope.h"

#include <math.h>

#include "loaders/export/numbered_stacks.h"
#include "loaders/export/units.h"
#include "loaders/io/json_stream.h"
#include "loaders/io/scan.h"

typedef struct {
    NumberedStacks stacks;
    JsonStream stream;
    ARRAY(NameId) names, files; /* of the frames, in the export's texts */
    bool is_ours, is_of_traceevent;
    size_t profiles;
    Unit unit;
} Speedscope;

static bool recognise(Slice bytes)
{
    Text storage = {0};
    Slice head = json_head(bytes, &storage);
    bool found = json_head_has_key(head, "$schema") && slice_has(head, "speedscope.app");
    text_free(&storage);
    return found;
}

static const char *text_value(JsonStream *stream)
{
    const char *text = cJSON_GetStringValue(json_stream_value(stream));
    return text ? text : "";
}

static void read_shared(Speedscope *file)
{
    JsonStream *stream = &file->stream;
    Names *texts = file->stacks.export.texts;
    while (json_stream_next(stream)) {
        if (!json_stream_at(stream, "frames") || !json_stream_enter(stream, '['))
            continue;
        for (const cJSON *frame; json_stream_next(stream) && (frame = json_stream_value(stream));) {
            ARRAY_PUSH(file->names, names_intern(texts, slice_of(json_text(frame, "name"))));
            ARRAY_PUSH(file->files, names_intern(texts, slice_of(json_text(frame, "file"))));
        }
    }
}

static void read_events(Speedscope *file)
{
    JsonStream *stream = &file->stream;
    for (const cJSON *event; json_stream_next(stream) && (event = json_stream_value(stream));) {
        Slice type = slice_of(json_text(event, "type"));
        uint32_t frame = 0;
        const char *fault = !slice_is(type, "O") && !slice_is(type, "C")
                                ? "the event's type is neither O nor C"
                            : !numbered_stacks_frame(json_number(event, "frame"), &frame)
                                ? "the event has no frame"
                                : numbered_stacks_event(&file->stacks, slice_is(type, "O"), frame,
                                                        json_number(event, "at"));
        if (fault)
            json_stream_refuse(stream, "%s; export it again", fault);
    }
    if (file->stacks.open != EMPTY_STACK)
        json_stream_refuse(stream, "the events end with a frame still open; export it again");
}

static NumberedSample *sample_at(Speedscope *file, size_t index)
{
    if (index == file->stacks.samples.count)
        ARRAY_PUSH(file->stacks.samples, (NumberedSample){.time = NAN});
    return &file->stacks.samples.items[index];
}

/* This and the next give the index past their last sample, since either list may come first. */
static size_t read_stacks(Speedscope *file, size_t index)
{
    JsonStream *stream = &file->stream;
    for (const cJSON *frames; json_stream_next(stream) && (frames = json_stream_value(stream));) {
        StackId stack = EMPTY_STACK;
        bool ok = cJSON_IsArray(frames);
        for (const cJSON *number = json_items(frames); number; number = number->next) {
            uint32_t frame = 0;
            ok &= numbered_stacks_frame(json_as_number(number), &frame);
            stack = stacks_push(&file->stacks.export.text_stacks, stack, frame);
        }
        if (!ok)
            json_stream_refuse(stream,
                               "the sample is not a list of frame numbers; export it again");
        sample_at(file, index++)->stack = stack;
    }
    return index;
}

static size_t read_weights(Speedscope *file, size_t index)
{
    while (json_stream_next(&file->stream))
        sample_at(file, index++)->weight = json_as_number(json_stream_value(&file->stream));
    return index;
}

/* Gives what a value is multiplied by. */
static double read_unit(JsonStream *stream, Unit *unit)
{
    const char *name = text_value(stream);
    double factor = 1;
    *unit = export_unit_named(slice_of(name), &factor);
    return factor;
}

static void read_profile(Speedscope *file)
{
    JsonStream *stream = &file->stream;
    size_t first = file->stacks.samples.count;
    size_t stacks_end = first;
    size_t weights_end = first;
    Unit unit = UNIT_UNKNOWN;
    double factor = 1;
    while (json_stream_next(stream)) {
        if (json_stream_at(stream, "unit"))
            factor = read_unit(stream, &unit);
        else if (json_stream_at(stream, "events") && json_stream_enter(stream, '['))
            read_events(file);
        else if (json_stream_at(stream, "samples") && json_stream_enter(stream, '['))
            stacks_end = read_stacks(file, first);
        else if (json_stream_at(stream, "weights") && json_stream_enter(stream, '['))
            weights_end = read_weights(file, first);
    }
    numbered_stacks_scale(&file->stacks, first, factor);
    if (stacks_end != weights_end) {
        file->stacks.samples.count = MIN(stacks_end, weights_end);
        json_stream_refuse(stream, "the profile has %zu samples and %zu weights; export it again",
                           stacks_end - first, weights_end - first);
    }
    if (file->stacks.samples.count == first)
        return;
    if (file->profiles++ && unit != file->unit)
        json_stream_refuse(stream,
                           "the profiles have different units; export each to a file of its own");
    file->unit = unit;
}

/* In our own export, a frame's file is its module. */
static void name_frames(Speedscope *file)
{
    Export *export = &file->stacks.export;
    if (!file->is_of_traceevent)
        export->read_frame = export_read_shown_frame;
    for (uint32_t i = 0; i < file->names.count; i++) {
        Slice name = names_slice(export->texts, file->names.items[i]);
        bool has_module = file->is_ours && !slice_starts(name, "[");
        numbered_stacks_name(&file->stacks, i,
                             names_slice(export->texts, has_module ? file->files.items[i] : 0),
                             name);
    }
}

static void read_file(Speedscope *file)
{
    JsonStream *stream = &file->stream;
    for (bool in = json_stream_enter(stream, '{'); in && json_stream_next(stream);) {
        if (json_stream_at(stream, "exporter")) {
            Slice exporter = slice_of(text_value(stream));
            file->is_ours = slice_is(exporter, "clrlens");
            file->is_of_traceevent = slice_has(exporter, "TraceEvent");
        } else if (json_stream_at(stream, "shared") && json_stream_enter(stream, '{')) {
            read_shared(file);
        } else if (json_stream_at(stream, "profiles") && json_stream_enter(stream, '[')) {
            while (json_stream_next(stream))
                if (json_stream_enter(stream, '{'))
                    read_profile(file);
        }
    }
}

static bool load(const Loading *loading, Error *error)
{
    Speedscope file = {.stacks.export = export_begin(loading, "speedscope"), .unit = UNIT_UNKNOWN};
    Export *export = &file.stacks.export;
    file.stream = json_stream_open(&export->lines, error);
    read_file(&file);
    bool ok = json_stream_close(&file.stream);
    if (file.stream.is_cut && file.profiles && file.names.count) {
        numbered_stacks_mark_cut(&file.stacks);
        ok = true;
    }
    name_frames(&file);
    Trace *trace = export->trace;
    trace->ranked->unit = file.unit;
    ok = numbered_stacks_finish(&file.stacks, ok, error);
    if (file.unit == UNIT_UNKNOWN && export_looks_like_counts(trace->ranked))
        trace->ranked->unit = UNIT_SAMPLE;
    if (file.profiles > 1 && trace->threads.count == 1 && !trace->threads.items[0].tid)
        EXPORT_NOTE(
            export, "export.pooled",
            "its %zu profiles name no threads, and were added up; to see one, export it alone",
            file.profiles);
    ARRAY_FREE(file.names);
    ARRAY_FREE(file.files);
    return ok;
}

const Format speedscope_format = {"speedscope", recognise, load};
