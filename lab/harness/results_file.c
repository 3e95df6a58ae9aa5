#include "lab/harness/results_file.h"

#include <math.h>

#include "lab/files/new_file.h"

static void add_text(cJSON *object, const char *key, const char *text)
{
    if (text)
        cJSON_AddStringToObject(object, key, text);
}

static cJSON *launch_as_json(const HarnessLaunch *launch)
{
    const WorkloadReport *report = &launch->report;
    cJSON *object = cJSON_CreateObject();
    add_text(object, "mode", launch->mode->name);
    add_text(object, "purpose", launch_purpose_names[launch->purpose]);
    add_text(object, "outcome", launch_outcome_names[launch->outcome]);
    add_text(object, "problem", launch->problem);
    add_text(object, "output", launch->output);
    add_text(object, "build_sha256", launch->build_sha256);
    if (launch->profiled_methods) {
        cJSON_AddNumberToObject(object, "profiled_methods", (double)launch->profiled_methods);
        cJSON_AddNumberToObject(object, "compiled_with_profile",
                                (double)launch->compiled_with_profile);
    }
    add_text(object, "trace", launch->trace);
    if (launch->trace)
        cJSON_AddNumberToObject(object, "trace_bytes", launch->trace_bytes);
    if (!isnan(report->startup))
        cJSON_AddNumberToObject(object, "startup_ns", report->startup);
    if (report->results.count)
        cJSON_AddItemToObject(
            object, "results",
            cJSON_CreateStringArray(report->results.items, (int)report->results.count));
    if (report->iteration_count)
        cJSON_AddItemToObject(
            object, "iterations_ns",
            cJSON_CreateDoubleArray(report->iterations, (int)report->iteration_count));
    return object;
}

static void print_json(const cJSON *value, Text *out)
{
    char *text = cJSON_PrintUnformatted(value);
    if (!text)
        alloc_fail();
    text_add(out, text);
    cJSON_free(text);
}

/* A launch to a line, for people with grep. */
static void print_results(const HarnessResults *results, const cJSON *plan, Text *out)
{
    text_printf(out,
                "{\"" HARNESS_RESULTS_KEY "\": %d, \"finished\": %s, \"launches_each\": %zu,\n"
                " \"plan\": ",
                HARNESS_RESULTS_VERSION, results->finished ? "true" : "false",
                results->plan.launches);
    print_json(plan, out);
    text_add(out, ",\n \"launches\": [");
    for (size_t i = 0; i < results->launches.count; i++) {
        cJSON *launch = launch_as_json(&results->launches.items[i]);
        text_add(out, i ? ",\n  " : "\n  ");
        print_json(launch, out);
        cJSON_Delete(launch);
    }
    text_add(out, "]}\n");
}

bool harness_results_save(const HarnessResults *results, const cJSON *plan, const char *folder,
                          Error *error)
{
    Text path = {0};
    Text json = {0};
    text_printf(&path, "%s/" HARNESS_RESULTS_FILE, folder);
    print_results(results, plan, &json);
    NewFileRules rules = {.replaces = true, .is_private = true, .is_durable = true};
    bool ok = new_file_save(path.data, text_slice(&json), rules, error);
    text_free(&path);
    text_free(&json);
    return ok;
}
