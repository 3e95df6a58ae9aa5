#include "views/bench/view.h"

#include <string.h>

#include "views/bench/columns.h"
#include "views/bench/state.h"
#include "views/page/inputs.h"
#include "views/page/page_inputs.h"
#include "views/pgo/view.h"

static const Option allocation_threshold = {
    "alloc-threshold", VALUE_PERCENT, "PCT",
    "ignore a change in allocated bytes under PCT (default 15%)", .shared = true};
static const Option noise_floor = {"noise-floor", VALUE_NUMBER, "NS",
                                   "ignore a difference under NS nanoseconds (default 1)",
                                   .shared = true};
static const Option accept = {"accept",
                              VALUE_CHOICE,
                              "WHAT",
                              "pass despite benchmarks that are unsure, failed or removed, despite "
                              "more allocations, or on another machine",
                              "unsure|failed|removed|allocations|machine",
                              .repeats = true,
                              .shared = true};

static void free_state(void *pointer)
{
    BenchState *state = pointer;
    bench_pool_free(&state->subject);
    bench_pool_free(&state->base);
    bench_pool_free(&state->everything);
    for (int build = 0; build < SIDE_COUNT; build++)
        bench_pool_free(&state->without_pgo[build]);
    pgo_study_free(&state->pgo);
    for (size_t i = 0; i < state->groups.count; i++)
        ARRAY_FREE(state->groups.items[i].members);
    for (size_t i = 0; i < state->histories.count; i++)
        ARRAY_FREE(state->histories.items[i].points);
    ARRAY_FREE(state->subjects);
    ARRAY_FREE(state->bases);
    ARRAY_FREE(state->comparison.pairs);
    ARRAY_FREE(state->order);
    ARRAY_FREE(state->groups);
    ARRAY_FREE(state->marks);
    ARRAY_FREE(state->followed);
    ARRAY_FREE(state->histories);
}

bool bench_read_rules(const Query *query, BenchRules *rules, Error *error)
{
    BenchRules usual = BENCH_DEFAULT_RULES;
    *rules = (BenchRules){query_number(query, &OPTION_BENCH_THRESHOLD, usual.threshold),
                          query_number(query, &noise_floor, usual.floor_ns),
                          query_number(query, &OPTION_BENCH_LAUNCH_NOISE, usual.launch_noise),
                          query_number(query, &allocation_threshold, usual.allocation_threshold),
                          query_has(query, &OPTION_BENCH_LAUNCH_NOISE)};
    if (rules->floor_ns < 0)
        return error_set(error, "--noise-floor takes nanoseconds, 0 or more");
    return rules->launch_noise <= 1 ||
           error_set(error, "--launch-noise takes a percentage up to 100");
}

static bool accepts(const Query *query, const char *what)
{
    const char *value = NULL;
    for (size_t n = 0; (value = query_nth(query, &accept, n)); n++)
        if (strcmp(value, what) == 0)
            return true;
    return false;
}

static const Input *empty_report(const BenchState *state)
{
    const InputList *sides[] = {&state->base.inputs, &state->subject.inputs};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; i < sides[side]->count; i++)
            if (!sides[side]->items[i]->bench->cases.count)
                return sides[side]->items[i];
    return NULL;
}

static void run_gates(Page *page, const BenchState *state)
{
    const BenchComparison *comparison = &state->comparison;
    const Input *empty = empty_report(state);
    const Query *query = &page->query;
    BenchAccepted accepted = {accepts(query, "failed"), accepts(query, "removed"),
                              accepts(query, "unsure"), accepts(query, "machine")};
    ARRAY_PUSH(page->verdicts, bench_gate_time(comparison, empty, accepted, &page->arena));
    bool measured = comparison->allocations[ALLOCATION_UNMEASURED] < comparison->pairs.count;
    if ((measured || query_has(query, &allocation_threshold)) && !accepts(query, "allocations"))
        ARRAY_PUSH(page->verdicts,
                   bench_gate_allocations(comparison, empty, accepted, &page->arena));
}

static bool jobs_share_runtime(const BenchPool *pool)
{
    Map keys = {0};
    bool shared = false;
    for (size_t i = 0; i < pool->series.count && !shared; i++) {
        const BenchJob *job = pool->series.items[i].first->job;
        uint32_t *first = map_slot(&keys, map_hash_bytes(job->runtime, strlen(job->runtime), 0));
        *first = *first == NO_ID ? (uint32_t)i : *first;
        shared = *job->runtime && strcmp(job->key, pool->series.items[*first].first->job->key) != 0;
    }
    map_free(&keys);
    return shared;
}

/* Without a base every pair is "added"; a failure is the one change that still means something. */
static void compare(BenchState *state)
{
    state->comparison =
        bench_compare(&state->subjects, &state->bases,
                      state->base_job ? PAIR_ANY_JOBS : PAIR_SAME_JOBS, &state->rules);
    state->jobs_share_runtime = jobs_share_runtime(&state->subject);
    for (size_t i = 1; i < state->comparison.pairs.count; i++)
        state->several_jobs |=
            strcmp(bench_pair_series(&state->comparison.pairs.items[i])->first->job->key,
                   bench_pair_series(&state->comparison.pairs.items[0])->first->job->key) != 0;
}

static bool list_rows(Page *page, BenchState *state, Error *error)
{
    const Query *query = &page->query;
    if (query_has(query, &OPTION_BENCH_HISTORY)) {
        page_warn_unused(page, &OPTION_BENCH_GROUP, "with --history");
        page_warn_unused(page, &OPTION_BENCH_PGO, "with --history");
        bench_list_history(page, state);
        return true;
    }
    if (query_has(query, &OPTION_BENCH_PGO) || query_has(query, &OPTION_BENCH_PGO_OFF)) {
        page_warn_unused(page, &OPTION_BENCH_GROUP, "with --pgo-effect");
        return bench_list_pgo_effect(page, state, error);
    }
    bench_list_cases(page, state);
    return true;
}

/* The history and PGO's effect judge by the rules for times without a base. */
static bool expects_verdict(const Query *query)
{
    bool judges_alone = query_has(query, &OPTION_BENCH_HISTORY) ||
                        query_has(query, &OPTION_BENCH_PGO) ||
                        query_has(query, &OPTION_BENCH_PGO_OFF);
    bool sets_time_rule = query_has(query, &OPTION_BENCH_THRESHOLD) ||
                          query_has(query, &noise_floor) ||
                          query_has(query, &OPTION_BENCH_LAUNCH_NOISE);
    return (sets_time_rule && !judges_alone) || query_has(query, &allocation_threshold) ||
           query_has(query, &accept);
}

static bool build(Page *page, Error *error)
{
    const Query *query = &page->query;
    BenchState *state = page_new_state(page, sizeof *state, free_state);
    if (!bench_read_rules(query, &state->rules, error) || !bench_choose_sides(page, state, error))
        return false;
    if (!state->subject.inputs.count) {
        page->lacks_input = true;
        page->empty = state->base.inputs.count
                          ? "Only --base has a BenchmarkDotNet report; name the new report too."
                          : "No BenchmarkDotNet report is loaded. Make one with `dotnet run -c "
                            "Release -- --filter '*' --exporters json`, and open "
                            "BenchmarkDotNet.Artifacts/results.";
        /* For the overview, which goes on without this page. */
        if (state->base.inputs.count && !query->on_screen)
            ARRAY_PUSH(page->verdicts, bench_gate_lacking(SIDE_SUBJECT));
        return true;
    }
    if (!bench_mark_profile_updates(page, state, error))
        return false;
    compare(state);
    bench_follow(page, state);
    page->empty =
        state->subject.series.count ? "No benchmark matches." : "The report has no benchmarks.";
    if (!list_rows(page, state, error))
        return false;
    bench_summarise_page(page, state);
    if (state->compares)
        run_gates(page, state);
    else if (expects_verdict(query))
        ARRAY_PUSH(page->verdicts, bench_gate_lacking(SIDE_BASE));
    if (!state->base_job)
        page_warn_of_unused_base(page);
    return true;
}

static bool choose_base_job(const Page *page, RowId row, Jump *jump, Text *message)
{
    const BenchState *state = page->state;
    if (query_has(&page->query, &OPTION_BENCH_BASE_JOB)) {
        query_unset(&jump->query, &OPTION_BENCH_BASE_JOB);
        return true;
    }
    const BenchPair *pair =
        row == ROOT_ROW || state->pgo.cases.count || query_has(&page->query, &OPTION_BENCH_HISTORY)
            ? NULL
            : bench_pair_of_row(page, row);
    if (!pair || !state->several_jobs) {
        text_add(message, state->several_jobs ? "Move to a benchmark first."
                                              : "There is no other job. To compare reports, press "
                                                "b on one in the overview.");
        return false;
    }
    const BenchJob *job = (pair->base ? pair->base : pair->subject)->first->job;
    query_set(&jump->query, &OPTION_BENCH_BASE_JOB, job->id);
    return true;
}

static const Option *const lists[] = {&OPTION_BENCH_HISTORY, &OPTION_BENCH_PGO, NULL};

static bool toggle_list(const Page *page, RowId row, Jump *jump, const Option *mode, Text *message)
{
    options_toggle_mode(&jump->query, lists, mode);
    return true;
}

static const Option *const options[] = {
    &OPTION_BENCH_THRESHOLD,
    &allocation_threshold,
    &accept,
    &noise_floor,
    &OPTION_BENCH_LAUNCH_NOISE,
    &OPTION_BENCH_BASE_JOB,
    &OPTION_BENCH_JOB,
    &OPTION_FILTER,
    &OPTION_BENCH_GROUP,
    &OPTION_BENCH_HISTORY,
    &OPTION_BENCH_PGO,
    &OPTION_BENCH_PGO_OFF,
    &OPTION_GIT,
    &OPTION_PIN,
    &OPTION_COLLECTED,
    &OPTION_SUBJECT,
    &OPTION_BASELINE,
    NULL,
};

static const ViewKey keys[] = {
    {MEANS_GROUP, KEY_CYCLES, &OPTION_BENCH_GROUP, .hinted = true,
     .help = "group by class, method, parameter, job or nothing"},
    {MEANS_HISTORY, KEY_ACTS, &OPTION_BENCH_HISTORY, .hinted = true,
     .help = "follow each benchmark through all reports", .act_with = toggle_list},
    {MEANS_NEXT_LIST, KEY_ACTS, &OPTION_BENCH_PGO, .help = "compare PGO on with PGO off",
     .act_with = toggle_list},
    {MEANS_BASELINE, KEY_ACTS, .help = "compare the other jobs with this row's job, or stop",
     .act = choose_base_job},
    {MEANS_GATE, KEY_PROMPTS, &OPTION_BENCH_THRESHOLD, .help = "set the threshold"},
    {0},
};

const View bench_view = {
    .command = "bench",
    .title = "Bench",
    .digit = '5',
    .arguments = "REPORT...",
    .purpose = "BenchmarkDotNet results, and with --base whether they regressed",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = input_has_report,
    .build = build,
};
