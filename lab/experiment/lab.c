#include "lab/experiment/lab.h"

#include <inttypes.h>
#include <string.h>

#include "lab/experiment/control.h"
#include "lab/experiment/fingerprint.h"
#include "lab/experiment/table_file.h"
#include "lab/files/files.h"
#include "lab/process/child.h"
#include "loaders/cse/folder.h"
#include "model/cse/progress.h"

static void show_progress(Lab *lab)
{
    const CseRunner *awaited = dispatch_awaited_runner(&lab->dispatcher);
    if (!awaited != !lab->store.results->awaited) {
        cJSON *record = store_record_of("await", NULL, NO_ID);
        store_record_add_text(record, "runner", awaited ? awaited->name : NULL);
        store_append(&lab->store, record);
    }
    Text step = {0};
    if (lab->progress_records != lab->store.records)
        cse_progress_step(lab->store.results, &step);
    lab->progress_records = lab->store.records;
    if (step.len) {
        CseProgress progress = cse_progress(lab->store.results);
        text_clear(&lab->progress);
        text_printf(&lab->progress, "%s: %s", cse_progress_left(&progress).text, step.data);
    }
    if (lab->progress.len)
        lab->request->announce(lab->progress.data);
    text_free(&step);
}

bool lab_goes_on(Lab *lab)
{
    show_progress(lab);
    control_take_masks(&lab->store);
    lab->stopped |= child_was_interrupted() || control_wants_stop(&lab->store);
    if (!lab->failed && lab->store.failed) {
        *lab->error = lab->store.failure;
        lab->failed = true;
    }
    if (!lab->failed && !dispatch_has_hope(&lab->dispatcher, NULL))
        lab->failed = !error_set(lab->error,
                                 "%.900s; no runner is left, so fix that and run the search again",
                                 lab->dispatcher.failure.message);
    return !lab->stopped && !lab->failed;
}

void lab_announce(Lab *lab, const char *format, ...)
{
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    cJSON *record = store_record_of("activity", NULL, NO_ID);
    store_record_add_text(record, "text", text.len ? text.data : NULL);
    store_append(&lab->store, record);
    text_free(&text);
}

void lab_give_up(Lab *lab, const Target *target, const char *log, const char *format, ...)
{
    Text text = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&text, format, args);
    va_end(args);
    cJSON *record = store_record_of("error", target->benchmark, NO_ID);
    store_record_add_text(record, "reason", text_str(&text));
    text_printf(&text,
                "\n\nRuns skip this benchmark until you pass --retry or remove this file.\n%s%s",
                log ? "\n" : "", log ? log : "");
    dispatch_cancel(&lab->dispatcher);
    store_write(&lab->store, target->benchmark, CSE_ERROR_FILE, text_slice(&text));
    store_append(&lab->store, record);
    text_free(&text);
}

void lab_blame(Lab *lab, Slot *slot, const char *failure)
{
    dispatch_blame(&lab->dispatcher, slot, failure);
    if (!dispatch_has_hope(&lab->dispatcher, slot->runner) &&
        dispatch_has_hope(&lab->dispatcher, NULL))
        lab->request->warn(
            arena_printf(&lab->arena, "%s; going on without it", lab->dispatcher.failure.message));
}

const char *lab_settings(Lab *lab, const Target *target)
{
    const CsePlan *plan = &lab->plan;
    const PlannedBenchmark *planned = target->planned;
    const char *texts[] = {cse_way_names[plan->way],
                           plan->core_root,
                           plan->jit,
                           plan->superpmi,
                           planned->project,
                           planned->framework,
                           planned->method,
                           planned->interval,
                           planned->providers,
                           planned->collection,
                           arena_printf(&lab->arena, "%g %g %g %zu %zu", plan->screen,
                                        planned->min_share, plan->noise, plan->launches,
                                        plan->confirm_launches)};
    const Strings lists[] = {{texts, COUNT_OF(texts)}, planned->command,   planned->build,
                             planned->inputs,          planned->arguments, planned->environment};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        hash = fingerprint_strings(lists[i], hash);
    for (size_t i = 0; i < plan->knob_count; i++)
        hash = fingerprint_strings(plan->knobs[i].environment, hash + plan->knobs[i].only_code);
    return arena_printf(&lab->arena, "%016" PRIx64, hash);
}

void lab_record_add_rules(const Lab *lab, cJSON *record)
{
    store_record_add_number(record, "threshold", lab->plan.threshold);
    store_record_add_number(record, "each_launches", (double)lab->plan.launches);
    store_record_add_number(record, "confirm_launches", (double)lab->plan.confirm_launches);
    store_record_add_number(record, "noise", lab->plan.noise);
}

void lab_begin(Lab *lab, Target *target)
{
    const char *kept[][2] = {{"build.log", target->build_log},
                             {"bdn.log", target->bdn_log},
                             {"bdn-report.json", target->bdn_report}};
    cJSON *record = store_record_of("begin", target->benchmark, NO_ID);
    store_record_add_text(record, "settings", lab_settings(lab, target));
    store_record_add_text(record, "vary", cse_way_names[lab->plan.way]);
    lab_record_add_rules(lab, record);
    cJSON *knobs = lab->plan.knob_count ? cJSON_AddArrayToObject(record, "knobs") : NULL;
    for (size_t i = 0; i < lab->plan.knob_count; i++)
        cJSON_AddItemToArray(knobs, cJSON_CreateString(lab->plan.knobs[i].name));
    dispatch_cancel(&lab->dispatcher);
    if (target->benchmark->experiments.count)
        store_set_aside(&lab->store, target->benchmark);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (kept[i][1])
            store_write(&lab->store, target->benchmark, kept[i][0], slice_of(kept[i][1]));
    store_append(&lab->store, record);
    table_file_write(&lab->store);
}

static Strings files_of(const Lab *lab, const Target *target, Arena *arena)
{
    const PlannedBenchmark *planned = target->planned;
    const char *others[] = {lab->plan.jit, planned->collection};
    const char **items = arena_alloc(
        arena, (target->command.count + planned->inputs.count + COUNT_OF(others)) * sizeof *items);
    size_t count = 0;
    for (size_t i = 0; i < target->command.count; i++)
        if (!i || fingerprint_names_code(target->command.items[i]))
            items[count++] = target->command.items[i];
    for (size_t i = 0; i < planned->inputs.count + COUNT_OF(others); i++) {
        const char *path = i < planned->inputs.count ? planned->inputs.items[i]
                                                     : others[i - planned->inputs.count];
        if (path)
            items[count++] = lab_plan_path(path, arena);
    }
    return (Strings){items, count};
}

const char *lab_plan_path(const char *path, Arena *arena)
{
    return *path == '/' || *path == '{' ? path : arena_printf(arena, "{plan}/%s", path);
}

Job lab_job(Lab *lab, const Target *target, JobKind kind, Arena *arena)
{
    return (Job){.kind = kind,
                 .folder = target->folder,
                 .command = target->command,
                 .environment = target->environment,
                 .files = files_of(lab, target, arena),
                 .is_bdn = target->planned->project != NULL,
                 .pattern = target->benchmark->pattern,
                 .listed_as = target->benchmark->listed_as,
                 .launches = 1,
                 .timeout = lab->plan.timeout};
}

bool lab_start(Lab *lab, Slot *slot, Job job)
{
    lab->failed |= !dispatch_start(&lab->dispatcher, slot, job, lab->error);
    return !lab->failed;
}

bool lab_await(Lab *lab, const CseRunner *runner, Job job, Reply *reply, Arena *arena)
{
    bool started = false;
    while (lab_goes_on(lab) && dispatch_has_hope(&lab->dispatcher, runner)) {
        Delivery delivery;
        Slot *slot = started || control_wants_pause(&lab->store)
                         ? NULL
                         : dispatch_idle_slot(&lab->dispatcher, runner);
        started |= slot && lab_start(lab, slot, job);
        if (!dispatch_collect(&lab->dispatcher, &delivery, arena))
            continue;
        started = false;
        if (delivery.failure) {
            lab_blame(lab, delivery.slot, delivery.failure);
            continue;
        }
        delivery.slot->failures = 0;
        *reply = delivery.reply;
        return true;
    }
    dispatch_cancel(&lab->dispatcher);
    return false;
}

const CseHost *lab_host(const CseBenchmark *benchmark, const char *name)
{
    for (size_t i = 0; i < benchmark->hosts.count; i++)
        if (strcmp(benchmark->hosts.items[i].name, name) == 0)
            return &benchmark->hosts.items[i];
    return NULL;
}

void lab_add_host(Lab *lab, const Target *target, const Reply *reply)
{
    if (lab_host(target->benchmark, reply->host))
        return;
    cJSON *record = store_record_of("host", target->benchmark, NO_ID);
    store_record_add_text(record, "host", reply->host);
    store_record_add_text(record, "fingerprint", reply->fingerprint);
    store_append(&lab->store, record);
}

/* Without the iterations, which the report has. */
static void add_log(Text *out, const char *log)
{
    for (Slice rest = slice_of(log ? log : ""); rest.len;) {
        Slice line = slice_until(rest, slice_find(rest, "\n") + 1);
        if (!slice_starts(line, "clrlens iteration "))
            text_add_slice(out, line);
        rest = slice_from(rest, line.len);
    }
}

void lab_keep_logs(Lab *lab, const Target *target, const char *name, const Reply *reply)
{
    Text text = {0};
    Arena arena = {0};
    for (size_t i = 0; i < reply->launches.count; i++) {
        const JobLaunch *launch = &reply->launches.items[i];
        text_printf(&text, "# %s on %s\n", launch->of_default ? "default" : name, reply->host);
        add_log(&text, launch->log);
        if (launch->problem || i + 1 == reply->launches.count)
            add_log(&text, launch->decisions);
        if (launch->problem && !launch->is_duplicate)
            text_printf(&text, "# it %s\n", launch->problem);
        text_add(&text, "\n");
    }
    /* The folder may be moved, or shared. */
    const char *own = arena_printf(&arena, "%s/", lab->store.folder);
    store_write(&lab->store, target->benchmark, arena_printf(&arena, "%s.log", name),
                slice_of(file_fill_in(text_str(&text), own, "{results}/", &arena)));
    text_free(&text);
    arena_free(&arena);
}
