/* What other programs print: workloads, workers, the shim, BenchmarkDotNet and git. */
#include "lab/experiment/bdn_cases.h"
#include "lab/experiment/ways.h"
#include "lab/git/git.h"
#include "lab/git/profile_git.h"
#include "lab/harness/workload.h"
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
            way_read(&lab, "K:Hot[int](int[],int):long", &reply->launches.items[i],
                     i % 2 ? &mask : NULL, &(Compiled){0}, arena);
        }
    }
}

/* Each of these is short, so all get the same bytes. */
void parse_tool_output(Slice bytes)
{
    Arena arena = {0};
    Reply reply;
    if (reply_read(bytes, &reply, &arena))
        read_every_way(&reply, &arena);
    Text word = {0};
    for (size_t i = 0; i < bytes.len && slice_starts(bytes, "{"); i++)
        text_printf(&word, "%02x", (uint8_t)bytes.data[i]);
    job_decode(text_str(&word), &(Job){0}, &arena, &(Error){0});
    text_free(&word);
    bdn_read_command(bytes, &(Target){0}, &arena);
    GitChanges changes = {0};
    git_parse_changes(bytes, &arena, &changes);
    ARRAY_FREE(changes);
    require(profile_git_property(bytes, "PgoVersion").len <= bytes.len,
            "a value lies within its file");
    arena_free(&arena);
}
