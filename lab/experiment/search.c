#include "lab/experiment/search.h"

#include <math.h>
#include <string.h>

#include "lab/experiment/control.h"
#include "lab/experiment/prepare.h"
#include "lab/experiment/step_job.h"
#include "lab/experiment/table_file.h"
#include "lab/experiment/ways.h"

enum { MOST_RESTARTS = 2 };

/* A job that has come back. */
typedef struct {
    Lab *lab;
    Target *target;
    CseBenchmark *benchmark;
    const Delivery *delivery;
    uint32_t index;
    uint64_t mask;
    Compiled *compiled; /* by launch */
    Arena *arena;
} StepOutcome;

static uint32_t original_of(const Lab *lab, const CseBenchmark *benchmark, uint64_t mask,
                            uint64_t hash)
{
    for (uint32_t i = 0; hash && i < benchmark->experiments.count; i++) {
        const CseExperiment *known = &benchmark->experiments.items[i];
        if (way_may_duplicate(&lab->plan, mask, known) && known->code.hash == hash)
            return i;
    }
    return NO_ID;
}

static void record_compiled(Lab *lab, const CseBenchmark *benchmark, uint32_t index,
                            const Compiled *compiled, uint32_t original, double took_ns)
{
    const CseExperiment *experiment = &benchmark->experiments.items[index];
    double limit = benchmark->experiments.items[CSE_DEFAULT].code.score * (1 + lab->plan.screen);
    cJSON *record = store_record_of("compiled", benchmark, index);
    ways_record_add_code(record, benchmark, compiled);
    store_record_add_number(record, "same_as", original == NO_ID ? NAN : (double)original);
    store_record_add_number(record, "took_ns", round(took_ns));
    if (compiled->code.score > limit && experiment->mask && !experiment->by_hand)
        cJSON_AddTrueToObject(record, "screened");
    store_append(&lab->store, record);
}

/* Without a launch: a mask that agrees with an earlier one on every attempt that was viable there
 * gives that one's code, and knobs with no method have no code to look at. */
static bool compile_on_paper(Lab *lab, const CseBenchmark *benchmark, uint32_t index)
{
    uint64_t mask = benchmark->experiments.items[index].mask;
    Compiled compiled = {0};
    if (!benchmark->listed_as) {
        way_read(lab, NULL, &(JobLaunch){0}, &mask, &compiled, &lab->arena);
        record_compiled(lab, benchmark, index, &compiled, NO_ID, NAN);
        return true;
    }
    for (uint32_t i = 0; lab->plan.way == WAY_SHIM && i < benchmark->experiments.count; i++) {
        const CseExperiment *known = &benchmark->experiments.items[i];
        if (known->compiled && mask && (mask & known->code.offered) == known->code.performed) {
            compiled.code = known->code;
            record_compiled(lab, benchmark, index, &compiled,
                            known->original == NO_ID ? i : known->original, NAN);
            return true;
        }
    }
    return false;
}

static void start(Lab *lab, Target *target, const CseStep *step, Slot *slot)
{
    Arena arena = {0};
    Job job = step_job(lab, target, step, &arena);
    slot->step = step->kind;
    slot->experiment = step->index;
    slot->times = job.kind == JOB_TIME;
    slot->is_brief = job.is_brief;
    if (lab_start(lab, slot, job)) {
        cJSON *record = store_record_of("start", target->benchmark, step->index);
        store_record_add_text(record, "runner", slot->runner->name);
        store_record_add_text(record, "step", cse_step_names[step->kind]);
        store_append(&lab->store, record);
    }
    arena_free(&arena);
}

static bool release(const StepOutcome *outcome, const char *failure)
{
    lab_blame(outcome->lab, outcome->delivery->slot, failure);
    store_append(&outcome->lab->store,
                 store_record_of("release", outcome->benchmark, outcome->index));
    return false;
}

static bool fail(const StepOutcome *outcome, const char *reason)
{
    cJSON *record = store_record_of("failed", outcome->benchmark, outcome->index);
    store_record_add_text(record, "reason", reason);
    store_append(&outcome->lab->store, record);
    return false;
}

static bool check_unchanged(const StepOutcome *outcome)
{
    const Reply *reply = &outcome->delivery->reply;
    const CseHost *host = lab_host(outcome->benchmark, reply->host);
    if (!host || strcmp(host->fingerprint, reply->fingerprint) == 0)
        return true;
    if (outcome->target->restarts++ == MOST_RESTARTS) {
        lab_give_up(outcome->lab, outcome->target, NULL,
                    "the benchmark's files or the runtime keep changing on %s", reply->host);
        return false;
    }
    outcome->lab->request->warn(arena_printf(
        outcome->arena, "%s: its files or the runtime changed on %s, so it starts afresh",
        outcome->benchmark->name, reply->host));
    lab_begin(outcome->lab, outcome->target);
    return false;
}

/* Each launch must have compiled the mask that was asked for. With `result`, it must also have run,
 * and unless it was brief, to the default's results. */
static bool check_launches(const StepOutcome *outcome, const char **result)
{
    const Reply *reply = &outcome->delivery->reply;
    bool compares = result && !outcome->delivery->slot->is_brief;
    for (size_t i = 0; i < reply->launches.count; i++) {
        const JobLaunch *launch = &reply->launches.items[i];
        const char *ignored = way_read(outcome->lab, outcome->benchmark->listed_as, launch,
                                       launch->of_default ? NULL : &outcome->mask,
                                       &outcome->compiled[i], outcome->arena);
        const char *problem = launch->problem;
        bool ended_the_job = launch->of_default && i + 1 == reply->launches.count;
        if (outcome->compiled[i].code.hash && !result && !ended_the_job)
            problem = NULL;
        else if (!problem && !outcome->compiled[i].code.hash && outcome->lab->plan.way != WAY_KNOBS)
            problem = "gave no listing of the method";
        if (compares && !problem && !*result && launch->of_default)
            *result = launch->result;
        if (compares && !problem &&
            (!*result || !launch->result || strcmp(*result, launch->result) != 0))
            problem = launch->of_default
                          ? "prints different results in different launches"
                          : "printed other results than the default, so its code may be wrong";
        if (problem && launch->of_default && !lab_host(outcome->benchmark, reply->host) &&
            outcome->benchmark->hosts.count)
            return release(outcome, arena_printf(outcome->arena, "the default %s", problem));
        if (problem && !launch->of_default)
            return fail(outcome, arena_printf(outcome->arena, "it %s", problem));
        if (problem || ignored) {
            lab_give_up(outcome->lab, outcome->target, launch->log, "%s%s",
                        problem ? "the default " : "", problem ? problem : ignored);
            return false;
        }
    }
    return true;
}

/* Where the default compiles to other code, a mask means other CSEs. */
static bool check_host(const StepOutcome *outcome)
{
    const Reply *reply = &outcome->delivery->reply;
    const CseBenchmark *benchmark = outcome->benchmark;
    bool alike = lab_host(benchmark, reply->host) || benchmark->code_varies ||
                 outcome->target->planned->collection;
    for (size_t i = 0; i < reply->launches.count; i++)
        alike |=
            reply->launches.items[i].of_default &&
            outcome->compiled[i].code.hash == benchmark->experiments.items[CSE_DEFAULT].code.hash;
    if (!alike)
        return release(outcome, arena_printf(outcome->arena,
                                             "%s compiles the default to other code than %s; use "
                                             "hosts with one runtime and one kind of processor",
                                             reply->host,
                                             benchmark->hosts.count ? benchmark->hosts.items[0].name
                                                                    : "the first host"));
    lab_add_host(outcome->lab, outcome->target, reply);
    return true;
}

/* A launch that compiles a mask goes on to time it, unless its code is known. */
static void take_compiled(const StepOutcome *outcome)
{
    const CseBenchmark *benchmark = outcome->benchmark;
    const JobLaunch *launches = outcome->delivery->reply.launches.items;
    size_t last = outcome->delivery->reply.launches.count - 1;
    while (last && launches[last].of_default)
        last--;
    const Compiled *compiled = &outcome->compiled[last];
    uint32_t original = original_of(outcome->lab, benchmark, outcome->mask, compiled->code.hash);
    prepare_keep_listing(outcome->lab, outcome->target, cse_mask_text(outcome->mask).text,
                         compiled->listing.text);
    double cses = benchmark->experiments.items[CSE_DEFAULT].code.cse_count;
    if (!outcome->mask && original == CSE_DEFAULT && cses > 0)
        lab_give_up(outcome->lab, outcome->target, NULL,
                    "the mask is being ignored: the default has %s, and mask 0 gives the same code",
                    show_counted(cses, "CSE").text);
    else
        record_compiled(
            outcome->lab, benchmark, outcome->index, compiled, original,
            outcome->delivery->slot->times && original == NO_ID ? NAN : outcome->delivery->took_ns);
}

static void keep_report(const StepOutcome *outcome, const char *name)
{
    const Reply *reply = &outcome->delivery->reply;
    Text text = {0};
    text_add(&text, "{\"experiment_report\": 1, \"launches\": [");
    for (size_t i = 0; i < reply->launches.count; i++) {
        const JobLaunch *launch = &reply->launches.items[i];
        text_printf(&text, "%s\n {\"mask\": \"%s\", \"iterations_ns\": %s}", i ? "," : "",
                    launch->of_default ? "default" : cse_mask_text(outcome->mask).text,
                    launch->iterations ? launch->iterations : "[]");
    }
    text_add(&text, "]}\n");
    store_write(&outcome->lab->store, outcome->benchmark,
                arena_printf(outcome->arena, "%s-report.json", name), text_slice(&text));
    text_free(&text);
}

static void take_timed(const StepOutcome *outcome, const char *result)
{
    const Reply *reply = &outcome->delivery->reply;
    const Slot *slot = outcome->delivery->slot;
    cJSON *record = store_record_of(slot->step >= STEP_TRIAL ? cse_step_names[slot->step] : "timed",
                                    outcome->benchmark, outcome->index);
    if (slot->is_brief)
        cJSON_AddTrueToObject(record, "brief");
    store_record_add_text(record, "host", reply->host);
    store_record_add_text(record, "result", outcome->benchmark->result ? NULL : result);
    store_record_add_number(record, "took_ns", round(outcome->delivery->took_ns));
    cJSON *sides[] = {cJSON_AddArrayToObject(record, "launches"),
                      cJSON_AddArrayToObject(record, "default")};
    for (size_t i = 0; i < reply->launches.count; i++) {
        cJSON *launch = cJSON_CreateObject();
        double time = reply->launches.items[i].time;
        parse_decimal(arena_printf(outcome->arena, "%.7g", time), &time);
        store_record_add_number(launch, "ns", time);
        store_record_add_hex(launch, "code", outcome->compiled[i].code.hash);
        cJSON_AddItemToArray(sides[reply->launches.items[i].of_default], launch);
    }
    store_append(&outcome->lab->store, record);
}

/* Of the job's log and report, which no other job of the mask has. */
static const char *name_of(const StepOutcome *outcome)
{
    const CseExperiment *experiment = &outcome->benchmark->experiments.items[outcome->index];
    const Slot *slot = outcome->delivery->slot;
    const char *mask = arena_strdup(outcome->arena, cse_mask_text(outcome->mask).text);
    if (!slot->times || ARRAY_LAST(outcome->delivery->reply.launches).is_duplicate)
        return arena_printf(outcome->arena, "%s-compile", mask);
    if (slot->step == STEP_REMATCH)
        return arena_printf(outcome->arena, "%s-again-%zu", mask, experiment->rematch_rounds + 1);
    if (slot->step == STEP_TRIAL)
        return arena_printf(outcome->arena, "%s-trial-%zu", mask, experiment->rematch.count + 1);
    return experiment->launches.count
               ? arena_printf(outcome->arena, "%s-launch-%zu", mask, experiment->launches.count + 1)
               : mask;
}

static void take_delivery(Lab *lab, Target *target, const Delivery *delivery, Arena *arena)
{
    Slot *slot = delivery->slot;
    CseBenchmark *benchmark = target->benchmark;
    const CseExperiment *experiment = &benchmark->experiments.items[slot->experiment];
    size_t launches = delivery->reply.launches.count;
    StepOutcome outcome = {lab,
                           target,
                           benchmark,
                           delivery,
                           slot->experiment,
                           experiment->mask,
                           arena_alloc(arena, (launches + 1) * sizeof(Compiled)),
                           arena};
    if (delivery->failure || !launches) {
        release(&outcome, delivery->failure ? delivery->failure : "the reply holds no launch");
        return;
    }
    const char *name = name_of(&outcome);
    const char *result = benchmark->result;
    if (!check_unchanged(&outcome))
        return;
    lab_keep_logs(lab, target, name, &delivery->reply);
    if (slot->step == STEP_COMPILE) {
        if (!check_launches(&outcome, NULL) || !check_host(&outcome))
            return;
        slot->failures = 0;
        take_compiled(&outcome);
        if (!slot->times || benchmark->error || experiment->state != CSE_QUEUED)
            return;
    }
    if (!check_launches(&outcome, &result) || !check_host(&outcome))
        return;
    slot->failures = 0;
    keep_report(&outcome, name);
    take_timed(&outcome, result);
}

/* Returns false when the step must wait for a slot. */
static bool take_step(Lab *lab, Target *target, const CseStep *step)
{
    const CseBenchmark *benchmark = target->benchmark;
    if (step->kind == STEP_WAIT || control_wants_pause(&lab->store))
        return false;
    if (step->kind == STEP_PREPARE) {
        prepare_default(lab, target);
    } else if (step->kind == STEP_EXPAND) {
        store_queue(&lab->store, benchmark, step->masks, step->mask_count, step->index, false);
    } else if (step->kind != STEP_COMPILE || !compile_on_paper(lab, benchmark, step->index)) {
        Slot *slot = dispatch_idle_slot(&lab->dispatcher, NULL);
        if (!slot)
            return false;
        start(lab, target, step, slot);
    }
    return true;
}

static void check_knobs_acted(Lab *lab, const Target *target)
{
    const CseBenchmark *benchmark = target->benchmark;
    if (benchmark->way == WAY_KNOBS && !benchmark->error && benchmark->experiments.count &&
        cse_count(benchmark, CSE_DUPLICATE) == benchmark->experiments.count - 1)
        lab_give_up(
            lab, target, NULL,
            "the knobs are being ignored: every set gives the default's code, and a release "
            "JIT does not read most of them");
}

void search_run(Lab *lab, Target *target)
{
    while (lab_goes_on(lab)) {
        CseStep step = cse_next_step(target->benchmark, lab->store.results->budget);
        if (step.kind == STEP_NONE) {
            check_knobs_acted(lab, target);
            break;
        }
        if (take_step(lab, target, &step))
            continue;
        Arena arena = {0};
        Delivery delivery;
        if (dispatch_collect(&lab->dispatcher, &delivery, &arena)) {
            take_delivery(lab, target, &delivery, &arena);
            if (delivery.slot->times)
                table_file_write(&lab->store);
        }
        arena_free(&arena);
    }
    dispatch_cancel(&lab->dispatcher);
}
