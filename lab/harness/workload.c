#include "lab/harness/workload.h"

#include <math.h>
#include <string.h>

#include "model/core/number.h"
#include "model/core/unicode.h"

#define PREFIX "clrlens "
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
enum { MOST_RESULTS = 10000, MOST_ITERATIONS = 10000, MOST_RESULT_BYTES = 256 * 1024 };

typedef struct {
    Arena *arena;
    double startup;
    ARRAY(const char *) results;
    size_t result_bytes;
    ARRAY(double) iterations;
    const char *unavailable, *breach;
    Tracer *tracer; /* may be NULL */
    bool is_done;
} WorkloadOutput;

/* Bytes as text that JSON can hold. What is not UTF-8 becomes \xNN, and so does a backslash that
 * could be taken for that, so that different bytes stay different. */
static const char *as_text(Slice bytes, Arena *arena)
{
    Text text = {0};
    while (bytes.len) {
        Slice before = bytes;
        uint32_t code = utf8_next(&bytes);
        Slice taken = slice_until(before, before.len - bytes.len);
        if (code && !slice_starts(before, "\\x") &&
            (code != REPLACEMENT_CHARACTER || slice_is(taken, "\xEF\xBF\xBD")))
            text_add_slice(&text, taken);
        else
            for (size_t i = 0; i < taken.len; i++)
                text_printf(&text, "\\x%02X", (unsigned char)taken.data[i]);
    }
    const char *copy = arena_strdup(arena, text_str(&text));
    text_free(&text);
    return copy;
}

static Slice next_word(Slice *rest)
{
    *rest = slice_trim(*rest);
    Slice word = slice_until(*rest, MIN(slice_find(*rest, " "), slice_find(*rest, "\t")));
    *rest = slice_from(*rest, word.len);
    return word;
}

/* NaN unless the word is a number. */
static double next_number(Slice *rest, double if_absent)
{
    Slice word = next_word(rest);
    char *text = xstrndup(word.data, word.len);
    double value = if_absent;
    if (word.len && !parse_decimal(text, &value))
        value = NAN;
    free(text);
    return value;
}

/* Each returns what is wrong with the line, or NULL. */

static const char *take_ready(WorkloadOutput *reading, Slice rest, double time)
{
    double startup = next_number(&rest, time);
    if (!(startup >= 0) || rest.len)
        return "the form is \"clrlens ready [NANOSECONDS]\"";
    if (isnan(reading->startup))
        reading->startup = round(startup);
    return NULL;
}

static const char *take_result(WorkloadOutput *reading, Slice rest, double time)
{
    reading->result_bytes += rest.len;
    if (reading->results.count == MOST_RESULTS || reading->result_bytes > MOST_RESULT_BYTES)
        return "results are limited to 10,000 lines and 256 KiB; print a hash instead";
    const char *result = as_text(slice_from(rest, 1), reading->arena);
    ARRAY_PUSH(reading->results, result);
    return NULL;
}

static const char *take_iteration(WorkloadOutput *reading, Slice rest, double time)
{
    double ns = next_number(&rest, NAN);
    double operations = next_number(&rest, 1);
    if (!(ns > 0 && operations > 0 && isnormal(ns / operations)) || rest.len)
        return "the form is \"clrlens iteration NANOSECONDS [OPERATIONS]\", with numbers above 0 "
               "and no commas";
    if (reading->iterations.count == MOST_ITERATIONS)
        return "a launch is limited to 10,000 iterations; time several operations in each";
    ARRAY_PUSH(reading->iterations, ns / operations);
    return NULL;
}

static const char *take_unavailable(WorkloadOutput *reading, Slice rest, double time)
{
    rest = slice_trim(rest);
    reading->unavailable = rest.len ? as_text(rest, reading->arena) : "the workload says so";
    return NULL;
}

static const char *take_done(WorkloadOutput *reading, Slice rest, double time)
{
    reading->is_done = true;
    if (reading->tracer)
        tracer_stop(reading->tracer);
    return NULL;
}

static const struct {
    const char *word;
    const char *(*take)(WorkloadOutput *reading, Slice rest, double time);
} line_kinds[] = {{"ready", take_ready},
                  {"result", take_result},
                  {"iteration", take_iteration},
                  {"done", take_done},
                  {"unavailable", take_unavailable}};

static bool take_line(void *context, Slice line, double time)
{
    enum { QUOTED = 60 };
    WorkloadOutput *reading = context;
    if (slice_starts(line, BYTE_ORDER_MARK))
        line = slice_from(line, strlen(BYTE_ORDER_MARK));
    if (!slice_starts(line, PREFIX))
        return false;
    Slice rest = slice_from(line, strlen(PREFIX));
    Slice word = slice_until(rest, MIN(slice_find(rest, " "), slice_find(rest, "\t")));
    const char *wrong = "the lines are ready, result, iteration, done and unavailable";
    for (size_t i = 0; i < COUNT_OF(line_kinds); i++)
        if (slice_is(word, line_kinds[i].word))
            wrong = line_kinds[i].take(reading, slice_from(rest, word.len), time);
    if (wrong && !reading->breach)
        reading->breach = arena_printf(reading->arena, "printed \"%s\", but %s",
                                       as_text(slice_until(line, QUOTED), reading->arena), wrong);
    return true;
}

static const char *breach_of(const WorkloadOutput *reading)
{
    if (reading->breach)
        return reading->breach;
    if (!reading->results.count)
        return "printed no line \"clrlens result TEXT\"";
    return reading->iterations.count ? NULL : "printed no line \"clrlens iteration NANOSECONDS\"";
}

static bool conclude(const ChildResult *result, const char *breach, Arena *arena,
                     HarnessLaunch *launch)
{
    launch->problem = result->problem ? as_text(slice_of(result->problem), arena) : breach;
    launch->outcome = result->end == CHILD_TIMED_OUT ? LAUNCH_HUNG
                      : launch->problem              ? LAUNCH_FAILED
                                                     : LAUNCH_OK;
    if (launch->problem && *result->output)
        launch->output = as_text(slice_of(result->output), arena);
    return result->end != CHILD_INTERRUPTED;
}

bool workload_build(const ChildRequest *request, Arena *arena, HarnessLaunch *launch)
{
    ChildResult result = child_run(request, arena);
    launch->report = (WorkloadReport){.startup = NAN};
    return conclude(&result, NULL, arena, launch);
}

static void *kept(const void *items, size_t size, Arena *arena)
{
    return size ? memcpy(arena_alloc(arena, size), items, size) : NULL;
}

static bool page_can_close(void *context)
{
    const WorkloadOutput *reading = context;
    return reading->unavailable ||
           (reading->is_done && (!reading->tracer || tracer_has_ended(reading->tracer)));
}

bool workload_launch(Workload workload, Arena *arena, HarnessLaunch *launch)
{
    WorkloadOutput reading = {.arena = arena, .startup = NAN, .tracer = workload.tracer};
    ChildRequest *request = &workload.command;
    request->take_line = take_line;
    request->context = &reading;
    if (workload.page.path)
        request->watcher = (ChildWatcher){.has_enough = page_can_close, .context = &reading};
    ChildResult result =
        workload.page.path ? browser_run(request, workload.page, arena) : child_run(request, arena);
    if (result.end == CHILD_TIMED_OUT && reading.is_done && reading.tracer)
        result.problem = "hung while its trace was ending";
    bool whole = conclude(&result, breach_of(&reading), arena, launch);
    if (reading.unavailable) {
        launch->outcome = LAUNCH_UNAVAILABLE;
        launch->problem = reading.unavailable;
    }
    size_t results = reading.results.count;
    size_t iterations = reading.iterations.count;
    launch->report =
        (WorkloadReport){reading.startup,
                         {kept(reading.results.items, results * sizeof(char *), arena), results},
                         kept(reading.iterations.items, iterations * sizeof(double), arena),
                         iterations};
    ARRAY_FREE(reading.results);
    ARRAY_FREE(reading.iterations);
    return whole;
}

bool workload_run(ChildRequest request, Arena *arena, HarnessLaunch *launch)
{
    return workload_launch((Workload){.command = request}, arena, launch);
}
