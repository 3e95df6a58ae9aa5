#include "lab/bundle/manifest.h"

#include "lab/bundle/layout.h"
#include "model/trace/describe.h"

static cJSON *made(cJSON *item)
{
    if (!item)
        alloc_fail();
    return item;
}

static void add_text(cJSON *object, const char *key, const char *text)
{
    made(text && *text ? cJSON_AddStringToObject(object, key, text)
                       : cJSON_AddNullToObject(object, key));
}

static cJSON *add_object(cJSON *list)
{
    cJSON *object = made(cJSON_CreateObject());
    cJSON_AddItemToArray(list, object);
    return object;
}

static void add_scope(cJSON *item, const Input *input)
{
    add_text(item, "process", input->scope->process);
    add_text(item, "thread", input->scope->thread);
    add_text(item, "interval", input->scope->interval);
    Scope scope;
    Error unfit;
    cJSON *ranges = made(cJSON_AddArrayToObject(item, "ranges"));
    if (!input->trace->has_times || !scope_resolve(&scope, input->trace, input->scope, &unfit))
        return;
    for (size_t i = 0; i < scope.ranges.count; i++) {
        cJSON *range = add_object(ranges);
        TimeRange times = scope.ranges.items[i];
        made(cJSON_AddNumberToObject(range, "from_ns", (double)MAX(times.from, 0)));
        made(
            cJSON_AddNumberToObject(range, "to_ns", (double)MIN(times.to, input->trace->duration)));
    }
    scope_free(&scope);
}

static void add_input(cJSON *item, const Input *input)
{
    const Trace *trace = input->trace;
    const BenchReport *report = input->bench;
    Text runtime = {0};
    if (trace)
        trace_describe_runtime(trace, &runtime);
    add_text(item, "name", input->name);
    add_text(item, "format", input->format);
    add_text(item, "build", input->build->path);
    add_text(item, "build_sha256", input->build->sha256);
    add_text(item, "build_id", input->build->id);
    add_text(item, "runtime", report ? report->runtime : text_str(&runtime));
    add_text(item, "os", report ? report->os : trace ? trace_text(trace, trace->os) : NULL);
    add_text(item, "processor", report ? report->processor : NULL);
    add_text(item, "recorded", trace ? trace_text(trace, trace->started_utc) : NULL);
    if (trace)
        add_scope(item, input);
    text_free(&runtime);
}

static void add_outcome(cJSON *item, const StudyOutcome *outcome)
{
    add_text(item, "gate", outcome->gate);
    add_text(item, "cell", outcome->cell);
    add_text(item, "id", outcome->verdict.id);
    add_text(item, "status", status_name(outcome->verdict.status));
    add_text(item, "reason", outcome->verdict.reason);
}

cJSON *bundle_manifest(const Workspace *workspace, const char *study_member, Status status,
                       const StudyOutcomes *outcomes)
{
    const Study *study = workspace->study;
    cJSON *manifest = made(cJSON_CreateObject());
    made(cJSON_AddNumberToObject(manifest, BUNDLE_KEY, BUNDLE_VERSION));
    add_text(manifest, "sealed_by", SEALER);
    add_text(manifest, "name", study->name);
    add_text(manifest, "study", study_member);
    add_text(manifest, "status", status_name(status));
    cJSON *environment = made(cJSON_AddObjectToObject(manifest, "environment"));
    for (size_t i = 0; i < study->environment.count; i++)
        add_text(environment, study->environment.items[i].key, study->environment.items[i].value);
    cJSON *inputs = made(cJSON_AddArrayToObject(manifest, "inputs"));
    for (size_t i = 0; i < workspace->inputs.count; i++)
        add_input(add_object(inputs), workspace->inputs.items[i]);
    cJSON *verdicts = made(cJSON_AddArrayToObject(manifest, "verdicts"));
    for (size_t i = 0; i < outcomes->count; i++)
        add_outcome(add_object(verdicts), &outcomes->items[i]);
    return manifest;
}
