/* What other programs print: workloads, workers, the shim, BenchmarkDotNet and git. */
#include "lab/experiment/bdn_cases.h"
#include "lab/experiment/ways.h"
#include "lab/git/git.h"
#include "lab/git/profile_git.h"
#include "lab/harness/workload.h"
#include "model/cse/instructions.h"
#include "tests/fuzz/fuzz.h"

/* Through cat, so that the splitting into lines is part of it. */
void parse_workload_output(Slice bytes)
{
    static const char *const words[] = {"cat", "input"};
    Arena arena = {0};
    HarnessLaunch launch = {0};
    write_input(bytes);
    workload_run((ChildRequest){{words, COUNT_OF(words)}, .folder = ".", .timeout = 1e12}, &arena,
                 &launch);
    require(launch.outcome == LAUNCH_OK ? launch.report.results.count > 0 : launch.problem != NULL,
            "a launch has a result or a reason");
    arena_free(&arena);
}

static void read_every_way(const Reply *reply, Arena *arena)
{
    const uint64_t mask = 5;
    for (size_t i = 0; i < reply->launches.count; i++) {
        for (unsigned way = WAY_SHIM; way <= WAY_KNOBS; way++) {
            Lab lab = {.plan.way = way};
            Compiled compiled;
            cJSON *record = store_record_of("default", NULL, NO_ID);
            way_read(&lab, "K:Hot[int](int[],int):long", &reply->launches.items[i],
                     i % 2 ? &mask : NULL, &compiled, arena);
            ways_record_add_places(record, &compiled, arena);
            cJSON_Delete(record);
        }
        const char *listings[] = {reply->launches.items[0].listing,
                                  reply->launches.items[i].listing};
        if (listings[0] && listings[1])
            cse_instructions_between(slice_of(listings[0]), slice_of(listings[1]), arena);
    }
}

/* Each of these is short, so all get the same bytes. */
void parse_tool_output(Slice bytes)
{
    Arena arena = {0};
    Reply reply;
    if (reply_read(bytes, &reply, &arena))
        read_every_way(&reply, &arena);
    job_read(bytes, &(Job){0}, &arena, &(Error){0});
    bdn_read_command(bytes, &(Target){0}, &arena);
    GitChanges changes = {0};
    git_parse_changes(bytes, &arena, &changes);
    ARRAY_FREE(changes);
    require(profile_git_property(bytes, "PgoVersion").len <= bytes.len,
            "a value lies within its file");
    arena_free(&arena);
}
