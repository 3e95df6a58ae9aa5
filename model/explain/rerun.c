#include "model/explain/rerun.h"

#include <math.h>

/* A neighbour on the same core halves the speed of code that kept the core busy, and leaves code
 * that waits on its own results, and the sampler's pace, as they were. */
#define MACHINE_FACTOR 2.0

static NameId command_of(const Run *run)
{
    const Trace *trace = run->input->trace;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (run->scope.processes[i] && trace->processes.items[i].command_line)
            return trace->processes.items[i].command_line;
    return 0;
}

static Map builds_by_module(const Run *run)
{
    const Trace *trace = run->input->trace;
    Map builds = {0};
    for (size_t i = 0; i < trace->modules.count; i++) {
        const Module *module = &trace->modules.items[i];
        if (run->scope.processes[module->process] && module->build)
            map_put(&builds, module->name, module->build);
    }
    return builds;
}

/* Only the modules of the program's own sampled methods have to state their build. */
static bool has_same_build(const Ledger *ledger, const Run *first, const Run *run)
{
    const Trace *trace = run->input->trace;
    Map theirs = builds_by_module(first);
    Map ours = builds_by_module(run);
    bool same = ours.count > 0;
    for (MethodId id = 0; same && id < trace->methods.count; id++) {
        const Suspect *suspect = &ledger->suspects.items[run->suspects[id]];
        NameId module = trace->methods.items[id].module;
        uint32_t build = map_get(&ours, module);
        if (suspect->sides[run->side].total > 0 && suspect->sides[first->side].total > 0)
            same = build == map_get(&theirs, module) && (build != NO_ID || !suspect->is_own);
    }
    map_free(&theirs);
    map_free(&ours);
    return same;
}

bool ledger_is_rerun(const Ledger *ledger)
{
    const Run *first = ledger->runs.items;
    bool same = command_of(first) != 0;
    for (size_t i = 1; same && i < ledger->runs.count; i++)
        same =
            command_of(&first[i]) == command_of(first) && has_same_build(ledger, first, &first[i]);
    return same;
}

bool machine_could_cause(const Ledger *ledger, const Blame *blame)
{
    if (blame->ground != GROUND_SAME_CODE && blame->ground != GROUND_SPREAD &&
        blame->ground != GROUND_UNRECORDED)
        return false;
    const double *shares = blame->difference.shares;
    double least = 1 / ledger->count[SIDE_BASE];
    double growth = log(fmax(shares[SIDE_BASE] + blame->difference.points, least) /
                        fmax(shares[SIDE_BASE], least));
    double variance = 0;
    for (int side = 0; side < SIDE_COUNT; side++)
        variance += 1 / (shares[side] * ledger->count[side] + 1);
    return fabs(growth) <
           log(MACHINE_FACTOR) + stats_normal_limit(EXPLAIN_ALPHA / 2) * sqrt(variance);
}
