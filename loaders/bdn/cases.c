#include "loaders/bdn/cases.h"

#include <math.h>
#include <string.h>

#include "loaders/bdn/job.h"
#include "model/core/names.h"
#include "model/core/sort.h"

typedef struct {
    double launch, ns;
} Iteration;

typedef struct {
    BenchReport *report;
    Names *job_texts; /* id n is jobs.items[n - 1] */
    ARRAY(Iteration) iterations;
    Text text;
} CaseReader;

/* Subtracting the overhead can leave a time just below zero. */
static double as_time(double ns)
{
    return !(fabs(ns) < BDN_LONGEST_NS) ? NAN : ns > 0 ? ns : 0;
}

static double first_known(double first, double second)
{
    return isnan(first) ? second : first;
}

static const BenchJob *read_job(CaseReader *reader, const cJSON *item)
{
    BenchReport *report = reader->report;
    text_clear(&reader->text);
    bdn_job_text(item, &reader->text);
    NameId id = names_intern(reader->job_texts, text_slice(&reader->text));
    if (id > report->jobs.count)
        ARRAY_PUSH(report->jobs, bdn_job_parse(text_slice(&reader->text), &report->arena));
    return report->jobs.items[id - 1];
}

static void read_names(CaseReader *reader, const cJSON *item, BenchCase *out)
{
    Arena *arena = &reader->report->arena;
    Text *text = &reader->text;
    text_clear(text);
    text_add(text, json_text(item, "Namespace"));
    text_separate(text, ".");
    const char *full_name = json_text(item, "FullName");
    size_t prefix =
        !*full_name || slice_starts(slice_of(full_name), text_str(text)) ? text->len : 0;
    text_add(text, json_text(item, "Type"));
    out->type = arena_strdup(arena, text_str(text));
    out->method = arena_strdup(arena, json_text(item, "Method"));
    out->title = arena_strdup(arena, json_text(item, "MethodTitle"));
    out->parameters = arena_strdup(arena, json_text(item, "Parameters"));
    if (!*full_name) {
        text_separate(text, ".");
        text_add(text, out->method);
        if (*out->parameters)
            text_printf(text, "(%s)", out->parameters);
    }
    out->name = arena_strdup(arena, *full_name ? full_name : text_str(text));
    out->short_name = out->name + prefix;
}

static bool is_result(const cJSON *row)
{
    const char *stage = json_text(row, "IterationStage");
    if (*stage && strcmp(stage, "Result") != 0)
        return false;
    const char *mode = json_text(row, "IterationMode");
    return *stage ? strcmp(mode, "Overhead") != 0 : strcmp(mode, "Result") == 0;
}

/* OriginalValues has the times, and only the Result rows tell their launches. Returns whether they
 * did. */
static bool read_iterations(CaseReader *reader, const cJSON *item, const cJSON *statistics)
{
    reader->iterations.count = 0;
    for (const cJSON *row = json_items(json_member(item, "Measurements")); row; row = row->next) {
        if (strcmp(json_text(row, "IterationStage"), "Result") != 0)
            reader->report->measured_ns += fmax(as_time(json_number(row, "Nanoseconds")), 0);
        if (is_result(row))
            ARRAY_PUSH(
                reader->iterations,
                (Iteration){first_known(json_number(row, "LaunchIndex"), 1),
                            json_number(row, "Nanoseconds") / json_number(row, "Operations")});
    }
    const cJSON *values = json_member(statistics, "OriginalValues");
    size_t count = json_items(values) ? (size_t)cJSON_GetArraySize(values) : 0;
    if (!count)
        return true;
    bool rows_agree = count == reader->iterations.count;
    ARRAY_RESERVE(reader->iterations, count);
    reader->iterations.count = count;
    Iteration *iteration = reader->iterations.items;
    for (const cJSON *value = json_items(values); value; value = value->next, iteration++)
        *iteration = (Iteration){rows_agree ? iteration->launch : 1, json_as_number(value)};
    return rows_agree;
}

static int by_launch(const void *context, uint32_t a, uint32_t b)
{
    const Iteration *iterations = context;
    return COMPARE(iterations[a].launch, iterations[b].launch);
}

static void fill_unstated(BenchCase *out, const double *values, size_t count)
{
    if (!isnan(out->samples + out->mean + out->median + out->least + out->most))
        return;
    double *copy = memcpy(xmalloc(count, sizeof *copy), values, count * sizeof *copy);
    Sorted sorted = stats_sort(copy, count);
    out->samples = first_known(out->samples, (double)count);
    out->mean = first_known(out->mean, stats_mean(sorted));
    out->median = first_known(out->median, stats_quantile(sorted, 0.5));
    out->least = first_known(out->least, copy[0]);
    out->most = first_known(out->most, copy[count - 1]);
    free(copy);
}

static void split_launches(CaseReader *reader, BenchCase *out)
{
    Iteration *iterations = reader->iterations.items;
    size_t count = 0;
    for (size_t i = 0; i < reader->iterations.count; i++)
        if (!isnan(as_time(iterations[i].ns)))
            iterations[count++] = iterations[i];
    if (!count)
        return;
    uint32_t *order = sort_new_ids(count, by_launch, iterations);
    size_t launch_count = 1;
    for (size_t i = 1; i < count; i++)
        launch_count += by_launch(iterations, order[i - 1], order[i]) != 0;
    double *values = arena_alloc(&reader->report->arena, count * sizeof *values);
    BenchLaunch *launches = arena_alloc(&reader->report->arena, launch_count * sizeof *launches);
    for (size_t i = 0, first = 0; i < count; i++) {
        values[i] = as_time(iterations[order[i]].ns);
        if (i + 1 == count || by_launch(iterations, order[i], order[i + 1]) != 0) {
            launches[out->launch_count++] = bench_launch_of(values + first, i + 1 - first);
            first = i + 1;
        }
    }
    out->launches = launches;
    free(order);
    fill_unstated(out, values, count);
}

/* A launch that crashes ends its case, and the report then has the statistics of those before it.
 * Launches inside the host's process all have one number. */
static bool is_partial(const CaseReader *reader, const BenchCase *result, bool parts_launches)
{
    size_t count = 0;
    for (size_t i = 0; i < result->launch_count; i++)
        count += result->launches[i].count;
    return count && (count < reader->iterations.count || (double)count < result->samples ||
                     (parts_launches && !strstr(result->job->text, "InProcess") &&
                      reader->iterations.items[0].launch > 0 &&
                      (double)result->launch_count < result->job->stated_launches));
}

static void launch_from_summary(Arena *arena, const cJSON *statistics, BenchCase *out)
{
    if (isnan(out->median) && isnan(out->mean))
        return;
    double quartile = as_time(json_number(statistics, "Q1"));
    BenchLaunch *launch = arena_alloc(arena, sizeof *launch);
    *launch =
        (BenchLaunch){.quartile = quartile,
                      .median = out->median,
                      .tail = as_time(json_number(json_member(statistics, "Percentiles"), "P90")),
                      .quartile_bounds = {fmin(out->least, quartile),
                                          fmax(first_known(out->median, out->mean), quartile)},
                      .mean = out->mean};
    out->launches = launch;
    out->launch_count = 1;
}

static void read_metrics(Arena *arena, const cJSON *item, BenchCase *out)
{
    out->allocated = json_number(json_member(item, "Memory"), "BytesAllocatedPerOperation");
    const cJSON *list = json_member(item, "Metrics");
    BenchMetric *metrics = arena_alloc(arena, (size_t)cJSON_GetArraySize(list) * sizeof *metrics);
    out->metrics = metrics;
    for (const cJSON *metric = json_items(list); metric; metric = metric->next) {
        const cJSON *descriptor = json_member(metric, "Descriptor");
        double value = json_number(metric, "Value");
        if (strcmp(json_text(descriptor, "Id"), "Allocated Memory") == 0)
            out->allocated = first_known(out->allocated, value);
        else if (!isnan(value) && value != 0)
            metrics[out->metric_count++] =
                (BenchMetric){arena_strdup(arena, json_text(descriptor, "DisplayName")),
                              arena_strdup(arena, json_text(descriptor, "Unit")), value};
    }
    if (out->allocated < 0)
        out->allocated = NAN;
}

static BenchCase read_case(CaseReader *reader, const cJSON *item)
{
    const cJSON *statistics = json_member(item, "Statistics");
    BenchCase out = {.job = read_job(reader, item),
                     .samples = json_number(statistics, "N"),
                     .mean = as_time(json_number(statistics, "Mean")),
                     .median = as_time(json_number(statistics, "Median")),
                     .least = as_time(json_number(statistics, "Min")),
                     .most = as_time(json_number(statistics, "Max")),
                     .allocated = NAN};
    read_names(reader, item, &out);
    /* Null statistics mean a failure, even if some launch left rows. Its zeros mean nothing. */
    if (cJSON_IsNull(cJSON_GetObjectItemCaseSensitive(item, "Statistics")))
        return out;
    bool parts_launches = read_iterations(reader, item, statistics);
    split_launches(reader, &out);
    out.is_partial = is_partial(reader, &out, parts_launches);
    if (!out.launch_count && out.samples != 0)
        launch_from_summary(&reader->report->arena, statistics, &out);
    if (out.launch_count)
        read_metrics(&reader->report->arena, item, &out);
    return out;
}

void bdn_read_cases(JsonStream *stream, BenchReport *report)
{
    CaseReader reader = {.report = report, .job_texts = names_new()};
    for (const cJSON *item; json_stream_next(stream) && (item = json_stream_value(stream));) {
        if (report->cases.count == BDN_MOST_CASES)
            json_stream_refuse(stream, BDN_TOO_MANY_CASES);
        else if (*json_text(item, "FullName") || *json_text(item, "Method"))
            ARRAY_PUSH(report->cases, read_case(&reader, item));
        else
            json_stream_refuse(stream,
                               "item %zu of Benchmarks has neither a FullName nor a Method; export "
                               "the report again",
                               report->cases.count + 1);
    }
    names_free(reader.job_texts);
    ARRAY_FREE(reader.iterations);
    text_free(&reader.text);
}
