#include <math.h>

#include "loaders/counters/counters.h"
#include "loaders/counters/readings.h"
#include "loaders/io/json_stream.h"

static bool recognise(Slice head)
{
    return json_bytes_have_key(head, "TargetProcess") ||
           (json_bytes_have_key(head, "Events") && slice_find(head, "\"counterType\"") < head.len);
}

static void read_events(CounterReadings *readings, JsonStream *stream)
{
    static const char *const tag_keys[] = {"meterTags", "instrumentTags", "tags"};
    Text tags = {0};
    for (const cJSON *event; json_stream_next(stream) && (event = json_stream_value(stream));) {
        text_clear(&tags);
        for (size_t i = 0; i < COUNT_OF(tag_keys); i++)
            text_printf(&tags, "%s,", json_text(event, tag_keys[i]));
        ToolReading reading = {.provider = slice_of(json_text(event, "provider")),
                               .title = slice_of(json_text(event, "name")),
                               .tags = text_slice(&tags),
                               .is_rate = strcmp(json_text(event, "counterType"), "Rate") == 0,
                               .value = json_number(event, "value")};
        if (reading.title.len &&
            counter_time_parse(slice_of(json_text(event, "timestamp")), MONTH_FIRST, &reading.time))
            counter_readings_add(readings, reading);
        else
            json_stream_refuse(stream,
                               "the event lacks its name or its timestamp; correct or remove it");
    }
    text_free(&tags);
}

static bool load(const Loading *loading, Error *error)
{
    CounterReadings readings = {.export = export_begin(loading, "dotnet-counters JSON")};
    Export *export = &readings.export;
    JsonStream stream = json_stream_open(&export->lines, error);
    int64_t start = TIME_NEVER;
    for (bool in = json_stream_enter(&stream, '{'); in && json_stream_next(&stream);) {
        if (json_stream_at(&stream, "Events") && json_stream_enter(&stream, '[')) {
            read_events(&readings, &stream);
            continue;
        }
        const char *text = cJSON_GetStringValue(json_stream_value(&stream));
        if (text && json_stream_at(&stream, "StartTime"))
            counter_time_parse(slice_of(text), MONTH_FIRST, &start);
        else if (text && json_stream_at(&stream, "TargetProcess") &&
                 !export->trace->processes.count)
            export_process(export, 0, slice_of(text));
    }
    /* The tool closes the list only when it is stopped in order. */
    bool ok = json_stream_close(&stream) || (stream.is_cut && export->trace->counters.series.count);
    if (stream.is_cut)
        export_mark_cut(export, export->lines.taken, "the JSON ends early");
    return counter_readings_finish(&readings, start, ok);
}

const Format counters_json_format = {"dotnet-counters-json", recognise, load};
