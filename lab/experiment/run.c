#include "lab/experiment/run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lab/experiment/control.h"
#include "lab/experiment/search.h"
#include "lab/experiment/table_file.h"
#include "lab/experiment/targets.h"
#include "lab/experiment/ways.h"
#include "lab/files/files.h"
#include "lab/process/child.h"
#include "loaders/cse/folder.h"
#include "loaders/cse/journal.h"
#include "loaders/cse/plan.h"
#include "loaders/io/whole_file.h"

static bool read_plan(Lab *lab, const char *path)
{
    JsonDocument document;
    Strict strict = {.arena = &lab->arena, .error = lab->error};
    bool ok = file_read_json(path, &document, lab->error);
    if (ok)
        cse_plan_read(&strict, document.root, &lab->plan);
    json_free(&document);
    lab->plan_folder = file_real_path(file_folder(path, &lab->arena), &lab->arena);
    if (ok && !lab->plan_folder)
        strict_fail(&strict, "cannot find its folder: %s", strerror(errno));
    for (size_t i = 0; ok && !strict.failed && i < lab->plan.benchmark_count; i++) {
        const char *providers = lab->plan.benchmarks[i].providers;
        ok = tracing_spell_providers(&providers, &lab->arena, lab->error);
    }
    if (!ok || strict.failed)
        return error_at(lab->error, path);
    const Way *way = way_of(&lab->plan);
    return !way->check || way->check(lab, lab->error);
}

static double guess_builds_ns(const CsePlan *plan)
{
    enum { BUILD_S = 10, BENCHMARKDOTNET_S = 45 };
    bool builds = false;
    double seconds = 0;
    for (size_t i = 0; i < plan->benchmark_count; i++) {
        builds |= plan->benchmarks[i].build.count || plan->benchmarks[i].project;
        seconds += plan->benchmarks[i].project ? BENCHMARKDOTNET_S : 0;
    }
    return (seconds + (builds ? BUILD_S : 0)) * 1e9;
}

static void record_run(Lab *lab, const char *plan_path)
{
    const ExperimentRequest *request = lab->request;
    size_t usual = request->plan ? lab->plan.budget : lab->store.results->budget;
    const char *real = arena_printf(&lab->arena, "%s/%s", lab->plan_folder,
                                    slice_file_name(slice_of(plan_path)).data);
    Text plan = {0};
    if (whole_file_read(plan_path, JSON_MOST_BYTES, &plan))
        store_write(&lab->store, NULL, STORE_PLAN_FILE, text_slice(&plan));
    text_free(&plan);
    cJSON *record = store_record_of("run", NULL, NO_ID);
    store_record_add_text(record, "name", lab->plan.name);
    store_record_add_text(record, "plan", file_relative_path(lab->store.folder, real, &lab->arena));
    store_record_add_number(record, "budget", (double)(request->budget ? request->budget : usual));
    store_record_add_number(record, "slots", (double)lab->dispatcher.slots.count);
    store_record_add_number(record, "planned", (double)lab->plan.benchmark_count);
    store_record_add_number(record, "builds_ns", guess_builds_ns(&lab->plan));
    store_append(&lab->store, record);
}

/* A plan is read before its folder is made, so that a mistake in it leaves nothing behind. */
static bool open_run(Lab *lab)
{
    const ExperimentRequest *request = lab->request;
    const char *path = request->plan;
    if ((path && !read_plan(lab, path)) || !store_open(&lab->store, request->folder, lab->error))
        return false;
    if (!path) {
        path = lab->store.results->plan;
        if (!path)
            return error_set(lab->error,
                             "%.800s: names no plan; run `clrlens experiment PLAN -o DIR`",
                             request->folder);
        path = *path == '/' ? path : store_path(&lab->store, NULL, path, &lab->arena);
        if (!read_plan(lab, path))
            return false;
    }
    dispatch_open(&lab->dispatcher, &lab->plan, lab->plan_folder);
    control_forget(&lab->store);
    record_run(lab, path);
    return true;
}

static void record_list(Lab *lab)
{
    cJSON *record = store_record_of("list", NULL, NO_ID);
    cJSON *list = cJSON_AddArrayToObject(record, "benchmarks");
    for (size_t i = 0; i < lab->targets.count; i++) {
        cJSON *item = cJSON_CreateObject();
        store_record_add_text(item, "name", lab->targets.items[i].name);
        store_record_add_text(item, "folder",
                              store_folder_name(lab->targets.items[i].name, &lab->arena));
        cJSON_AddItemToArray(list, item);
    }
    store_append(&lab->store, record);
    for (size_t i = 0; i < lab->targets.count && !lab->store.failed; i++)
        lab->targets.items[i].benchmark = lab->store.results->benchmarks.items[i];
}

/* error.txt decides, so that a person can make or remove it. Returns whether the target may run. */
static bool settle_errors(Lab *lab, const Target *target)
{
    CseBenchmark *benchmark = target->benchmark;
    bool retries = targets_retries(lab, target->name);
    if (retries)
        unlink(store_path(&lab->store, benchmark, CSE_ERROR_FILE, &lab->arena));
    const char *reason = cse_folder_error(lab->store.folder, benchmark->folder, &lab->arena);
    if (reason && !benchmark->error) {
        cJSON *record = store_record_of("error", benchmark, NO_ID);
        store_record_add_text(record, "reason", reason);
        store_append(&lab->store, record);
    } else if (!reason && target->problem) {
        lab_give_up(lab, target, target->bdn_log ? target->bdn_log : target->build_log, "%s",
                    target->problem);
    } else if (!reason && (retries || benchmark->error)) {
        store_append(&lab->store, store_record_of("retry", benchmark, NO_ID));
    }
    if (reason)
        lab->request->warn(
            arena_printf(&lab->arena,
                         "%s: skipped, since it failed before (see its " CSE_ERROR_FILE
                         "); --retry runs it again",
                         target->name));
    return !benchmark->error;
}

/* Earlier results hold if no host has changed, and some runner is like one that made them. */
static bool setup_is_unchanged(Lab *lab, const Target *target)
{
    const CseBenchmark *benchmark = target->benchmark;
    bool recognised = false;
    bool changed = false;
    Arena arena = {0};
    for (size_t i = 0; i < lab->plan.runner_count && benchmark->hosts.count; i++) {
        Reply reply;
        if (!lab_await(lab, &lab->plan.runners[i], lab_job(lab, target, JOB_IDENTIFY, &arena),
                       &reply, &arena))
            continue;
        const CseHost *host = lab_host(benchmark, reply.host);
        changed |= host && strcmp(host->fingerprint, reply.fingerprint) != 0;
        for (size_t at = 0; at < benchmark->hosts.count; at++)
            recognised |= strcmp(benchmark->hosts.items[at].fingerprint, reply.fingerprint) == 0;
    }
    arena_free(&arena);
    return !changed && (recognised || !benchmark->hosts.count);
}

static void reconcile(Lab *lab, Target *target)
{
    const CseBenchmark *benchmark = target->benchmark;
    if (!settle_errors(lab, target))
        return;
    bool same_settings =
        benchmark->settings && strcmp(benchmark->settings, lab_settings(lab, target)) == 0;
    if (same_settings && benchmark->hosts.count)
        lab_announce(lab, "checking that the earlier results of %s still hold", target->name);
    bool reusable = same_settings && setup_is_unchanged(lab, target);
    if (!lab_goes_on(lab))
        return;
    if (!reusable && benchmark->experiments.count)
        lab->request->warn(
            arena_printf(&lab->arena, "%s: %s changed, so it starts afresh", target->name,
                         same_settings ? "its files, the runtime or the machine" : "its settings"));
    if (!reusable)
        lab_begin(lab, target);
    if (benchmark->threshold != lab->plan.threshold || !benchmark->rules.launches) {
        cJSON *record = store_record_of("threshold", benchmark, NO_ID);
        lab_record_add_rules(lab, record);
        store_append(&lab->store, record);
    }
}

/* A mask that is queued by hand can give work to a benchmark that had finished. */
static Target *next_with_work(Lab *lab)
{
    for (size_t i = 0; i < lab->targets.count; i++)
        if (cse_next_step(lab->targets.items[i].benchmark, lab->store.results->budget).kind !=
            STEP_NONE)
            return &lab->targets.items[i];
    return NULL;
}

static void run_searches(Lab *lab)
{
    targets_gather(lab);
    if (lab_goes_on(lab))
        record_list(lab);
    for (size_t i = 0; i < lab->targets.count && lab_goes_on(lab); i++)
        reconcile(lab, &lab->targets.items[i]);
    lab_announce(lab, "%s", "");
    for (Target *target = NULL; lab_goes_on(lab) && (target = next_with_work(lab));)
        search_run(lab, target);
    table_file_write(&lab->store);
    cJSON *record = store_record_of("end", NULL, NO_ID);
    store_record_add_text(record, "reason", lab->failed ? lab->error->message : NULL);
    store_append(&lab->store, record);
    lab_goes_on(lab);
    control_forget(&lab->store);
}

bool experiment_run(const ExperimentRequest *request, bool *was_stopped, Error *error)
{
    Lab lab = {.request = request, .error = error};
    child_catch_signals();
    lab.failed = !open_run(&lab);
    if (!lab.failed && request->started)
        request->started(store_path(&lab.store, NULL, STORE_LOG_FILE, &lab.arena));
    if (!lab.failed)
        run_searches(&lab);
    *was_stopped = lab.stopped;
    dispatch_close(&lab.dispatcher);
    store_close(&lab.store);
    ARRAY_FREE(lab.targets);
    text_free(&lab.progress);
    arena_free(&lab.arena);
    return !lab.failed;
}
