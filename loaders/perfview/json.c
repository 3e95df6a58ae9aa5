/* The samples are parsed one at a time, so that a large file streams and a cut one is kept. */
#include <cJSON.h>
#include <math.h>

#include "loaders/io/scan.h"
#include "loaders/perfview/perfview.h"
#include "loaders/perfview/saved_stacks.h"

/* {"StackSource": {"Samples": [ are three levels. */
enum { SAMPLES_DEPTH = 3, LONGEST_KEY = 16 };

typedef struct {
    SavedStacks saved;
    uint64_t line, sample_line;
    size_t depth;
    bool in_string, escaped, in_source, in_samples, samples_ended;
    Text key;    /* the last string outside the samples */
    Text sample; /* the text so far of the one being read */
    ARRAY(const char *) frames;
} JsonStacks;

static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    Slice text = {"", 0};
    line_reader_next_block(&lines, &text);
    text = slice_trim(text);
    Slice after_key = slice_from(text, slice_find(text, "\"StackSource\""));
    Slice before_key = slice_until(text, text.len - after_key.len);
    bool found = slice_starts(text, "{") && slice_take_prefix(&after_key, "\"StackSource\"") &&
                 slice_starts(slice_trim(after_key), ":") && scan_open_brackets(before_key, 0) == 1;
    line_reader_free(&lines);
    return found;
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
        return error_set(error, "this sample is not a valid JSON object; correct it");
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

static bool parse_sample(JsonStacks *json, Error *error)
{
    Error cause;
    cJSON *sample = cJSON_ParseWithLength(json->sample.data, json->sample.len);
    bool ok = add_sample(json, sample, &cause);
    cJSON_Delete(sample);
    text_clear(&json->sample);
    return ok || line_error(error, json->sample_line, "%s", cause.message);
}

static bool open_bracket(JsonStacks *json, Error *error)
{
    Slice key = text_slice(&json->key);
    json->depth++;
    if (json->depth == SAMPLES_DEPTH - 1)
        json->in_source = slice_is(key, "StackSource");
    if (json->depth == SAMPLES_DEPTH)
        json->in_samples = json->in_source && slice_is(key, "Samples");
    if (json->depth == SAMPLES_DEPTH + 1)
        json->sample_line = json->line;
    return !(json->in_samples && json->samples_ended) ||
           line_error(error, json->line, "a second list of samples; put each in a file of its own");
}

static bool in_sample(const JsonStacks *json)
{
    return json->in_samples && json->depth > SAMPLES_DEPTH;
}

static bool read_outside_string(JsonStacks *json, char c, Error *error)
{
    if (c == '{' || c == '[')
        return open_bracket(json, error);
    if ((c == '}' || c == ']') && json->depth) {
        json->samples_ended |= json->in_samples && json->depth == SAMPLES_DEPTH;
        json->in_samples &= json->depth-- > SAMPLES_DEPTH;
    } else if (json->in_samples && json->depth == SAMPLES_DEPTH && c != ',' &&
               (unsigned char)c > ' ') {
        return line_error(error, json->line, "a sample must be a JSON object; correct it");
    } else if (c == '"') {
        json->in_string = true;
        text_clear(&json->key);
    }
    return true;
}

static bool read_block(JsonStacks *json, Slice block, Error *error)
{
    size_t start = 0;
    for (size_t at = 0; at < block.len; at++) {
        char c = block.data[at];
        json->line += c == '\n';
        if (json->in_string) {
            json->in_string = json->escaped || c != '"';
            json->escaped = !json->escaped && c == '\\';
            if (json->in_string && json->depth < SAMPLES_DEPTH && json->key.len < LONGEST_KEY)
                text_add_char(&json->key, c);
            continue;
        }
        bool was_in_sample = in_sample(json);
        start = was_in_sample ? start : at;
        if (!read_outside_string(json, c, error))
            return false;
        if (was_in_sample && !in_sample(json)) {
            text_append(&json->sample, block.data + start, at + 1 - start);
            if (!parse_sample(json, error))
                return false;
        }
    }
    if (in_sample(json))
        text_add_slice(&json->sample, slice_from(block, start));
    return json->sample.len <= (size_t)LONGEST_LINE_MIB << 20 ||
           line_error(error, json->sample_line,
                      "a sample is longer than %d MiB, which is the limit; check its quotes and "
                      "brackets",
                      LONGEST_LINE_MIB);
}

static bool load(const Loading *loading, Error *error)
{
    JsonStacks json = {.saved.export = export_begin(loading, "PerfView JSON stacks"), .line = 1};
    Export *export = &json.saved.export;
    bool ok = true;
    Slice block;
    while (ok && line_reader_next_block(&export->lines, &block))
        ok = read_block(&json, block, error);
    if (ok && !json.samples_ended && !json.saved.count)
        ok = line_error(error, json.line,
                        "the file ends before a whole sample in StackSource.Samples; copy or "
                        "save it again");
    if (ok && !json.samples_ended)
        export_mark_cut(export, export->lines.taken, "the JSON ends before its last sample");
    text_free(&json.key);
    text_free(&json.sample);
    ARRAY_FREE(json.frames);
    return saved_stacks_finish(&json.saved, ok);
}

const Format perfview_json_format = {"perfview-json", recognise, load};
