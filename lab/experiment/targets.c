#include "lab/experiment/targets.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "lab/experiment/bdn_cases.h"
#include "lab/experiment/build_step.h"
#include "lab/experiment/fingerprint.h"
#include "lab/files/files.h"
#include "loaders/cse/folder.h"
#include "model/core/pattern.h"

/* Benchmarks that are built by the same words share the build. */
typedef struct {
    const char *folder, *log, *problem;
} Build;

typedef ARRAY(Build) Builds;

static Build build(Lab *lab, const PlannedBenchmark *planned, Builds *builds)
{
    const char *bdn[] = {"dotnet", "build",   planned->project,          "-c", "Release",
                         "-o",     "{build}", "--disable-build-servers", "-f", planned->framework};
    Strings words = planned->project ? (Strings){bdn, COUNT_OF(bdn) - (planned->framework ? 0 : 2)}
                                     : planned->build;
    if (!words.count)
        return (Build){.folder = ""};
    Build made = {.folder =
                      arena_printf(&lab->arena, "%s/" STORE_WORK_FOLDER "/%08" PRIx32,
                                   lab->store.folder, (uint32_t)fingerprint_strings(words, 0))};
    for (size_t i = 0; i < builds->count; i++)
        if (strcmp(builds->items[i].folder, made.folder) == 0)
            return builds->items[i];
    lab_announce(lab, "building %s", planned->name);
    const char *problem =
        file_make_folders(made.folder)
            ? build_step_run(lab, build_step_fill_in(lab, words, "{build}", made.folder),
                             (Strings){0}, lab->plan_folder, &made.log)
            : strerror(errno);
    made.problem = problem ? arena_printf(&lab->arena, "the build %s", problem) : NULL;
    ARRAY_PUSH(*builds, made);
    return made;
}

bool targets_retries(const Lab *lab, const char *name)
{
    const char *only = lab->request->retry_only;
    return lab->request->retry && (!only || pattern_matches(only, slice_of(name)));
}

/* A Core_Root has a host of its own. */
static void use_core_root(Lab *lab, Target *target)
{
    if (!lab->plan.core_root || !target->command.count ||
        !slice_is(slice_file_name(slice_of(target->command.items[0])), "dotnet"))
        return;
    const char **words = arena_alloc(&lab->arena, target->command.count * sizeof *words);
    memcpy((void *)words, target->command.items, target->command.count * sizeof *words);
    words[0] =
        arena_printf(&lab->arena, "%s/corerun", lab_plan_path(lab->plan.core_root, &lab->arena));
    target->command.items = words;
}

static void gather(Lab *lab, const PlannedBenchmark *planned, Builds *builds)
{
    Target target = {planned, planned->name, .folder = "{plan}"};
    target.problem =
        targets_retries(lab, planned->name)
            ? NULL
            : cse_folder_error(lab->store.folder, store_folder_name(planned->name, &lab->arena),
                               &lab->arena);
    Build built =
        target.problem ? (Build){"", .problem = target.problem} : build(lab, planned, builds);
    target.problem = built.problem;
    target.build_log = built.log;
    target.command = build_step_fill_in(lab, planned->command, "{build}", built.folder);
    target.environment = build_step_fill_in(lab, planned->environment, "{build}", built.folder);
    if (planned->project && !target.problem && lab_goes_on(lab))
        bdn_add_cases(lab, target, built.folder);
    else
        ARRAY_PUSH(lab->targets, target);
}

void targets_gather(Lab *lab)
{
    Builds builds = {0};
    for (size_t i = 0; i < lab->plan.benchmark_count && lab_goes_on(lab); i++)
        gather(lab, &lab->plan.benchmarks[i], &builds);
    ARRAY_FREE(builds);
    for (size_t i = 0; i < lab->targets.count; i++) {
        Target *target = &lab->targets.items[i];
        size_t namesakes = 0;
        const char *name = target->name;
        use_core_root(lab, target);
        /* One case can be run by several jobs, or match several filters. */
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(lab->targets.items[earlier].name, target->name) == 0)
                target->name = arena_printf(&lab->arena, "%s #%zu", name, ++namesakes + 1);
    }
}
