/* The ways to vary the JIT. */
#pragma once

#include "lab/experiment/lab.h"
#include "lab/harness/tracing.h"
#include "model/cse/listing.h"

/* What a launch showed of the method's code. */
typedef struct {
    Listing listing; /* its text is empty when there is none */
    CseCode code;
    uint64_t method_key;
    CseBit bits[CSE_MOST_BITS]; /* those that were offered, if the way knows them */
    const char *log;            /* the shim's, from this compilation on; or NULL */
} Compiled;

/* A NULL mask asks for the default. */
typedef struct {
    /* Whether the plan can work at all. May be NULL. */
    bool (*check)(Lab *lab, Error *error);
    void (*add_variables)(const CsePlan *plan, uint64_t method_key, const uint64_t *mask,
                          StringList *out, Arena *arena);
    /* Completes `compiled`, which has its listing. Returns why the mask was not obeyed, or NULL. */
    const char *(*read)(const CsePlan *plan, const JobLaunch *launch, const uint64_t *mask,
                        Compiled *compiled, Arena *arena);
} Way;

const Way *way_of(const CsePlan *plan);

/* A job for the mask, which is ready to launch the default beside it. */
Job way_job(Lab *lab, const Target *target, JobKind kind, uint64_t method_key, const uint64_t *mask,
            const char *pattern, Arena *arena);
/* Finds the method's listing, and lets the way read the rest. `listed_as` may be NULL. Without a
 * listing, the code's hash is 0. */
const char *way_read(const Lab *lab, const char *listed_as, const JobLaunch *launch,
                     const uint64_t *mask, Compiled *compiled, Arena *arena);
/* The bits that can change the time without changing the method's code. */
uint64_t way_process_bits(const CsePlan *plan);
/* Whether launches may stop once the method's final code has run for a while. Knobs can act on
 * anything else, and only BenchmarkDotNet tells of its iterations as they end. */
bool way_launches_briefly(const CsePlan *plan, const Target *target);
/* Whether the mask is a duplicate of the experiment, if it gives that one's code. */
bool way_may_duplicate(const CsePlan *plan, uint64_t mask, const CseExperiment *known);
/* Adds the source lines of the candidates, if the shim was asked for their places. */
void ways_record_add_places(cJSON *record, const Compiled *compiled, Arena *arena);
/* Adds the code, and the candidates that the benchmark does not know yet. */
void ways_record_add_code(cJSON *record, const CseBenchmark *benchmark, const Compiled *compiled);
