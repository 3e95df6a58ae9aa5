#include "lab/experiment/step_job.h"

#include <math.h>

#include "lab/experiment/ways.h"

/* Those where the job can do without the default beside it. */
static Strings known_hosts(const CseBenchmark *benchmark, JobKind kind, Arena *arena)
{
    const char **names = arena_alloc(arena, (benchmark->hosts.count + 1) * sizeof *names);
    size_t count = 0;
    for (size_t i = 0; i < benchmark->hosts.count; i++) {
        const char *name = benchmark->hosts.items[i].name;
        if (kind == JOB_COMPILE || cse_has_default_on(benchmark, name))
            names[count++] = name;
    }
    return (Strings){names, count};
}

static Strings known_code(const CsePlan *plan, const CseBenchmark *benchmark, uint64_t mask,
                          Arena *arena)
{
    const char **hashes = arena_alloc(arena, benchmark->experiments.count * sizeof *hashes);
    size_t count = 0;
    for (size_t i = 0; i < benchmark->experiments.count; i++) {
        const CseExperiment *known = &benchmark->experiments.items[i];
        if (way_may_duplicate(plan, mask, known))
            hashes[count++] = arena_strdup(arena, cse_mask_text(known->code.hash).text);
    }
    return (Strings){hashes, count};
}

/* Nothing is timed before mask 0 has shown that masks are obeyed, or before a replay or a PerfScore
 * has had its say. Otherwise the first timed launch gives the listing too. */
static bool compiles_apart(const CsePlan *plan, const Target *target)
{
    return target->benchmark->experiments.items[CSE_DEFAULT].state != CSE_DONE ||
           target->planned->collection || !isnan(plan->screen);
}

Job step_job(Lab *lab, const Target *target, const CseStep *step, Arena *arena)
{
    const CsePlan *plan = &lab->plan;
    const CseBenchmark *benchmark = target->benchmark;
    const CseExperiment *experiment = &benchmark->experiments.items[step->index];
    JobKind kind =
        step->kind == STEP_COMPILE && compiles_apart(plan, target) ? JOB_COMPILE : JOB_TIME;
    Job job = way_job(lab, target, kind, benchmark->method_key, &experiment->mask,
                      benchmark->pattern, arena);
    job.known_hosts = known_hosts(benchmark, kind, arena);
    if (kind == JOB_COMPILE)
        return job;
    job.is_brief = step->kind != STEP_REMATCH && way_launches_briefly(plan, target);
    if (step->kind == STEP_COMPILE)
        job.known_code = known_code(plan, benchmark, experiment->mask, arena);
    if (step->kind == STEP_COMPILE || step->kind == STEP_TIME) {
        job.first_launches = plan->launches;
        job.always_pairs = experiment->beside.count || cse_noise(benchmark) > CSE_HIGH_NOISE;
        job.turn = experiment->launches.count + 1; /* so that a duplicate is seen first */
        return job;
    }
    /* Launches of the same kind that a trial made are the start of a round. */
    size_t made = experiment->trial_was_brief == job.is_brief ? experiment->rematch.count : 0;
    job.always_pairs = true;
    job.launches = step->kind == STEP_TRIAL && !made
                       ? CSE_TRIAL_LAUNCHES
                       : plan->confirm_launches - made % plan->confirm_launches;
    return job;
}
