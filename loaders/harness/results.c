#include "loaders/harness/results.h"

#include <math.h>
#include <string.h>

#include "loaders/harness/plan.h"

static bool recognise(Slice head)
{
    return json_bytes_have_key(head, HARNESS_RESULTS_KEY);
}

static size_t read_method_count(Strict *strict, const cJSON *item, const char *key)
{
    return strict_number(strict, item, key, 0) == 0
               ? 0
               : strict_count(strict, item, key, UINT32_MAX, 0);
}

static void read_iterations(Strict *strict, const cJSON *item, WorkloadReport *report)
{
    const cJSON *list = strict_array(strict, item, "iterations_ns");
    double *values = arena_alloc(strict->arena, (size_t)cJSON_GetArraySize(list) * sizeof *values);
    for (const cJSON *value = json_items(list); value; value = value->next) {
        double ns = json_as_number(value);
        if (!(ns > 0))
            strict_fail(strict, "\"iterations_ns\" takes numbers above 0");
        values[report->iteration_count++] = ns;
    }
    report->iterations = values;
}

static HarnessLaunch read_launch(Strict *strict, const HarnessPlan *plan, const cJSON *item)
{
    static const char *const keys[] = {"mode",
                                       "purpose",
                                       "outcome",
                                       "problem",
                                       "output",
                                       "trace",
                                       "trace_bytes",
                                       "startup_ns",
                                       "results",
                                       "iterations_ns",
                                       "build_sha256",
                                       "profiled_methods",
                                       "compiled_with_profile",
                                       NULL};
    strict_keys(strict, item, keys);
    strict_require(strict, item, (const char *const[]){"mode", "purpose", "outcome", NULL});
    HarnessLaunch launch = {.mode = harness_plan_mode(strict, plan, item, "mode")};
    launch.purpose = (LaunchPurpose)strict_choice(strict, item, "purpose", launch_purpose_names, 0);
    launch.outcome = (LaunchOutcome)strict_choice(strict, item, "outcome", launch_outcome_names, 0);
    launch.problem = strict_text(strict, item, "problem",
                                 launch.outcome == LAUNCH_OK ? NULL : "no reason given");
    launch.output = strict_text(strict, item, "output", NULL);
    launch.trace = strict_text(strict, item, "trace", NULL);
    launch.trace_bytes = strict_number(strict, item, "trace_bytes", NAN);
    launch.build_sha256 = strict_text(strict, item, "build_sha256", NULL);
    launch.profiled_methods = read_method_count(strict, item, "profiled_methods");
    launch.compiled_with_profile = read_method_count(strict, item, "compiled_with_profile");
    launch.report.startup = strict_number(strict, item, "startup_ns", NAN);
    launch.report.results = strict_strings(strict, item, "results");
    read_iterations(strict, item, &launch.report);
    if (launch.outcome == LAUNCH_OK && launch.purpose != LAUNCH_BUILD &&
        (!launch.report.results.count || !launch.report.iteration_count))
        strict_fail(strict, "it is \"ok\" without results or iterations; run the plan again");
    return launch;
}

static void read_results(Strict *strict, const cJSON *root, HarnessResults *results)
{
    static const char *const keys[] = {HARNESS_RESULTS_KEY, "plan",     "launches_each",
                                       "finished",          "launches", NULL};
    strict_version(strict, root, HARNESS_RESULTS_KEY, HARNESS_RESULTS_VERSION,
                   "a harness results file");
    strict_keys(strict, root, keys);
    strict_require(strict, root, keys);
    strict->place = "plan";
    harness_plan_read(strict, json_member(root, "plan"), &results->plan);
    strict->place = NULL;
    results->plan.launches = strict_count(strict, root, "launches_each", HARNESS_MOST_LAUNCHES, 1);
    results->finished = strict_flag(strict, root, "finished");
    for (const cJSON *item = json_items(strict_array(strict, root, "launches"));
         item && !strict->failed; item = item->next) {
        strict->place = arena_printf(strict->arena, "launch %zu", results->launches.count + 1);
        HarnessLaunch launch = read_launch(strict, &results->plan, item);
        ARRAY_PUSH(results->launches, launch);
    }
}

static bool load(const Loading *loading, Error *error)
{
    JsonDocument document;
    if (!json_read(loading->source, &document, error))
        return false;
    Input *input = loading->input;
    input->harness = xcalloc(1, sizeof *input->harness);
    input->format_detail = "harness results";
    Strict strict = {.arena = &input->harness->arena, .error = error};
    read_results(&strict, document.root, input->harness);
    json_free(&document);
    if (!input->harness->finished)
        notes_add(&input->notes, &input->arena, "harness.unfinished",
                  "the run was stopped, or is still going, so some launches are missing");
    return !strict.failed;
}

const Format harness_format = {"harness", recognise, load};
