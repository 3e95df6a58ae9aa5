/* The samples are parsed one at a time, so that a large file streams and a cut one is kept. */
#include <math.h>

#include "loaders/io/json_stream.h"
#include "loaders/perfview/perfview.h"
#include "loaders/perfview/saved_stacks.h"

typedef struct {
    SavedStacks saved;
    JsonStream stream;
    bool has_samples, samples_ended;
    ARRAY(const char *) frames;
} JsonStacks;

static bool recognise(Slice head)
{
    return json_bytes_have_key(head, "StackSource");
}

static bool read_number(const cJSON *sample, const char *name, double *value, Error *error)
{
    const cJSON *item = cJSON_GetObjectItem(sample, name);
    if (cJSON_IsString(item))
        return saved_stacks_number(name, item->valuestring, value, error);
    if (cJSON_IsNumber(item))
        *value = item->valuedouble;
    return !item || cJSON_IsNumber(item) || cJSON_IsNull(item) ||
           error_set(error, "%s is not a number; correct the sample", name);
}

static bool add_sample(JsonStacks *json, const cJSON *sample, Error *error)
{
    if (!cJSON_IsObject(sample))
        return error_set(error, "a sample must be a JSON object; correct it");
    const cJSON *stack = cJSON_GetObjectItem(sample, "Stack");
    const cJSON *frame = NULL;
    bool all_names = cJSON_IsArray(stack);
    json->frames.count = 0;
    for (frame = all_names ? stack->child : NULL; frame && all_names; frame = frame->next) {
        all_names = cJSON_IsString(frame);
        ARRAY_PUSH(json->frames, frame->valuestring);
    }
    if (!all_names)
        return error_set(error, "the sample's Stack is not an array of names; correct it");
    StackWalk walk = NEW_STACK_WALK;
    for (size_t i = json->frames.count; i-- > 0;)
        saved_stacks_step(&json->saved, &walk, slice_trim(slice_of(json->frames.items[i])),
                          CODE_UNKNOWN);
    double time = NAN;
    double metric = 1;
    return read_number(sample, "Time", &time, error) &&
           read_number(sample, "Metric", &metric, error) &&
           saved_stacks_add(&json->saved, walk, time, metric, error);
}

static void read_source(JsonStacks *json)
{
    JsonStream *stream = &json->stream;
    while (json_stream_next(stream)) {
        if (!json_stream_at(stream, "Samples") || !json_stream_enter(stream, '['))
            continue;
        if (json->has_samples)
            json_stream_refuse(stream, "a second list of samples; put each in a file of its own");
        json->has_samples = true;
        while (json_stream_next(stream)) {
            Error cause;
            const cJSON *sample = json_stream_value(stream);
            if (sample && !add_sample(json, sample, &cause))
                json_stream_refuse(stream, "%s", cause.message);
        }
        json->samples_ended = !stream->failed;
    }
}

static bool load(const Loading *loading, Error *error)
{
    JsonStacks json = {.saved.export = export_begin(loading, "PerfView JSON stacks")};
    Export *export = &json.saved.export;
    JsonStream *stream = &json.stream;
    *stream = json_stream_open(&export->lines, error);
    for (bool in = json_stream_enter(stream, '{'); in && json_stream_next(stream);)
        if (json_stream_at(stream, "StackSource") && json_stream_enter(stream, '{'))
            read_source(&json);
    if (!json.has_samples)
        json_stream_refuse(stream, "there is no list StackSource.Samples; save the stacks again");
    bool ok = json_stream_close(stream) || (stream->is_cut && json.saved.count);
    if (ok && !json.samples_ended)
        export_mark_cut(export, export->lines.taken, "the JSON ends before its last sample");
    ARRAY_FREE(json.frames);
    return saved_stacks_finish(&json.saved, ok);
}

const Format perfview_json_format = {"perfview-json", recognise, load};
