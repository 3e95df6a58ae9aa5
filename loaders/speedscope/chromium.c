/* Only TraceEvent's use of the format, in which each event begins or ends a frame of a stack. */
#include "loaders/export/numbered_stacks.h"
#include "loaders/io/json_stream.h"
#include "loaders/io/scan.h"
#include "loaders/speedscope/speedscope.h"
#include "model/core/number.h"

static bool recognise(Slice bytes)
{
    Text storage = {0};
    Slice head = json_head(bytes, &storage);
    bool found = (json_head_has_key(head, "traceEvents") && slice_has(head, "\"sampleEvent\"")) ||
                 (json_head_has_key(head, "otherData") && slice_has(head, "Tracing.TraceEvent@"));
    text_free(&storage);
    return found;
}

static void read_events(NumberedStacks *stacks, JsonStream *stream)
{
    enum { US_PER_MS = 1000 };
    for (const cJSON *event; json_stream_next(stream) && (event = json_stream_value(stream));) {
        Slice phase = slice_of(json_text(event, "ph"));
        uint32_t frame = 0;
        const char *fault = !slice_is(phase, "B") && !slice_is(phase, "E")
                                ? "the event's ph is neither B nor E"
                            : !numbered_stacks_frame(json_number(event, "sf"), &frame)
                                ? "the event has no sf"
                                : numbered_stacks_event(stacks, slice_is(phase, "B"), frame,
                                                        json_number(event, "ts") / US_PER_MS);
        if (fault)
            json_stream_refuse(stream, "%s; convert the trace again", fault);
        /* Its module comes at the end of the file, which may be cut off. */
        else if (map_get(&stacks->text_by_number, frame) == NO_ID)
            numbered_stacks_name(stacks, frame, slice_of(""), slice_of(json_text(event, "name")));
    }
    if (stacks->open != EMPTY_STACK)
        json_stream_refuse(stream,
                           "the events end with a frame still open; convert the trace again");
}

static void read_frames(NumberedStacks *stacks, JsonStream *stream)
{
    for (const cJSON *frame; json_stream_next(stream) && (frame = json_stream_value(stream));) {
        uint64_t number = 0;
        if (parse_whole(text_str(&stream->key), &number))
            numbered_stacks_name(stacks, (uint32_t)number, slice_of(json_text(frame, "category")),
                                 slice_of(json_text(frame, "name")));
    }
}

static bool load(const Loading *loading, Error *error)
{
    NumberedStacks stacks = {.export = export_begin(loading, "Chromium trace")};
    JsonStream stream = json_stream_open(&stacks.export.lines, error);
    for (bool in = json_stream_enter(&stream, '{'); in && json_stream_next(&stream);) {
        if (json_stream_at(&stream, "traceEvents") && json_stream_enter(&stream, '['))
            read_events(&stacks, &stream);
        else if (json_stream_at(&stream, "stackFrames") && json_stream_enter(&stream, '{'))
            read_frames(&stacks, &stream);
    }
    bool ok = json_stream_close(&stream) || (stream.is_cut && stacks.samples.count);
    if (stream.is_cut)
        numbered_stacks_mark_cut(&stacks);
    stacks.export.trace->ranked->unit = UNIT_MS;
    return numbered_stacks_finish(&stacks, ok, error);
}

const Format chromium_format = {"chromium", recognise, load};
