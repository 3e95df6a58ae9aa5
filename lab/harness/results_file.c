#include "lab/harness/results_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static void print_json(const cJSON *value, FILE *out)
{
    char *text = cJSON_PrintUnformatted(value);
    if (!text)
        out_of_memory();
    fputs(text, out);
    cJSON_free(text);
}

/* A launch to a line, for people with grep. */
static void print_results(const HarnessResults *results, const cJSON *plan, FILE *out)
{
    fprintf(out,
            "{\"" HARNESS_RESULTS_KEY "\": %d, \"finished\": %s, \"launches_each\": %zu,\n"
            " \"plan\": ",
            HARNESS_RESULTS_VERSION, results->finished ? "true" : "false", results->plan.launches);
    print_json(plan, out);
    fputs(",\n \"launches\": [", out);
    for (size_t i = 0; i < results->launches.count; i++) {
        cJSON *launch = launch_as_json(&results->launches.items[i]);
        fputs(i ? ",\n  " : "\n  ", out);
        print_json(launch, out);
        cJSON_Delete(launch);
    }
    fputs("]}\n", out);
}

bool harness_results_save(const HarnessResults *results, const cJSON *plan, const char *folder,
                          Error *error)
{
    Arena arena = {0};
    const char *path = arena_printf(&arena, "%s/" HARNESS_RESULTS_FILE, folder);
    /* The dot hides it from whoever opens the folder meanwhile. */
    const char *temporary = arena_printf(&arena, "%s/." HARNESS_RESULTS_FILE ".tmp", folder);
    FILE *out = fopen(temporary, "we");
    bool ok = out != NULL;
    if (out) {
        print_results(results, plan, out);
        ok = fflush(out) == 0 && !ferror(out) && fsync(fileno(out)) == 0;
        ok = fclose(out) == 0 && ok;
    }
    ok = ok && rename(temporary, path) == 0;
    if (!ok) {
        error_set(error, "%.800s: cannot write: %s; free some space, or choose another folder",
                  path, strerror(errno));
        unlink(temporary);
    }
    arena_free(&arena);
    return ok;
}
