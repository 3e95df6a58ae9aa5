/* Which reports, cases and jobs stand on each side. */
#include <string.h>
#include <strings.h>

#include "model/core/pattern.h"
#include "views/bench/state.h"
#include "views/page/page_inputs.h"

/* Their jobs are named as the others are, so they would be pooled with them. */
static BenchPool take_reports_without_pgo(const Page *page, InputList *inputs)
{
    const char *pattern = query_text(&page->query, &OPTION_BENCH_PGO_OFF);
    InputList off = {0};
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        if (pattern && pattern_matches(pattern, slice_of(inputs->items[i]->name)))
            ARRAY_PUSH(off, inputs->items[i]);
        else
            inputs->items[kept++] = inputs->items[i];
    }
    /* A pattern that all of them hold, as a folder's name may, is meant for the jobs. */
    inputs->count = kept ? kept : inputs->count;
    BenchPool pool = bench_pool(off.items, kept ? off.count : 0);
    ARRAY_FREE(off);
    return pool;
}

enum { JOBS_NAMED = 6 };

/* By --subject and by --baseline. Left out of the base, it would leave nothing to judge. */
static const Input *report_named_twice(const Page *page, const InputList *subjects)
{
    const char *name = NULL;
    Error unused;
    for (size_t n = 0;
         !page->query.on_screen && (name = query_nth(&page->query, &OPTION_BASELINE, n)); n++) {
        const Input *input = input_named(page->workspace, name, &unused);
        if (input_list_has(subjects, input))
            return input;
    }
    return NULL;
}

static bool pool_sides(const Page *page, BenchState *state, Error *error)
{
    InputList subjects = {0};
    InputList bases = {0};
    bool ok = inputs_choose_replicates(page->workspace, &page->query, input_has_report, &subjects,
                                       &bases, error);
    const Input *twice = ok ? report_named_twice(page, &subjects) : NULL;
    if (twice)
        ARRAY_PUSH(bases, twice);
    if (ok) {
        if (!query_has(&page->query, &OPTION_SUBJECT))
            bench_order_reports(page->workspace, &subjects);
        if (!query_has(&page->query, &OPTION_BASELINE))
            bench_order_reports(page->workspace, &bases);
        state->without_pgo[SIDE_SUBJECT] = take_reports_without_pgo(page, &subjects);
        state->without_pgo[SIDE_BASE] = take_reports_without_pgo(page, &bases);
        state->subject = bench_pool(subjects.items, subjects.count);
        state->base = bench_pool(bases.items, bases.count);
    }
    ARRAY_FREE(subjects);
    ARRAY_FREE(bases);
    return ok;
}

void bench_show_inputs(Page *page, const BenchPool *pool, bool as_base)
{
    for (size_t i = 0; i < pool->inputs.count; i++)
        page_show_input(page, pool->inputs.items[i], as_base);
    if (pool->repeats.count == 1)
        page_warn(page, "bench.repeated", "%s repeats a run that was given already; it counts once",
                  pool->repeats.items[0]->name);
    else if (pool->repeats.count)
        page_warn(page, "bench.repeated",
                  "%s and %zu more repeat runs that were given already; each counts once",
                  pool->repeats.items[0]->name, pool->repeats.count - 1);
}

static bool is_named(const BenchJob *job, const char *name)
{
    return strcasecmp(job->id, name) == 0 || strcmp(job->text, name) == 0;
}

/* A whole id picks its job, though it may be a part of other ids too. */
static void keep_job(const char *name, BenchSeriesList *list)
{
    bool is_whole = false;
    for (size_t i = 0; i < list->count; i++)
        is_whole |= is_named(list->items[i]->first->job, name);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const BenchJob *job = list->items[i]->first->job;
        if (is_whole ? is_named(job, name) : pattern_matches(name, slice_of(job->text)))
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static void keep_matching(const char *filter, const BenchPool *pool, BenchSeriesList *out)
{
    for (size_t i = 0; i < pool->series.count; i++) {
        const BenchCase *first = pool->series.items[i].first;
        Slice name = slice_of(first->name);
        if (!filter ||
            pattern_matches(filter,
                            strchr(filter, '(') ? name : slice_until(name, slice_find(name, "("))))
            ARRAY_PUSH(*out, &pool->series.items[i]);
    }
}

/* A generated id differs between runs, so the base keeps the jobs that equal the subject's too. */
static void keep_base_job(const char *name, const BenchSeriesList *subjects, BenchSeriesList *bases)
{
    Map wanted = {0};
    BenchSeriesList named = {0};
    for (size_t i = 0; i < bases->count; i++)
        ARRAY_PUSH(named, bases->items[i]);
    keep_job(name, &named);
    for (size_t i = 0; i < named.count + subjects->count; i++) {
        const char *key =
            (i < named.count ? named.items[i] : subjects->items[i - named.count])->first->job->key;
        map_put(&wanted, map_hash_bytes(key, strlen(key), 0), 0);
    }
    size_t kept = 0;
    for (size_t i = 0; i < bases->count; i++) {
        const char *key = bases->items[i]->first->job->key;
        if (map_get(&wanted, map_hash_bytes(key, strlen(key), 0)) != NO_ID)
            bases->items[kept++] = bases->items[i];
    }
    bases->count = kept;
    ARRAY_FREE(named);
    map_free(&wanted);
}

void bench_keep_series(const Page *page, const BenchPool *pool, BenchSeriesList *out)
{
    keep_matching(query_text(&page->query, &OPTION_FILTER), pool, out);
    if (query_has(&page->query, &OPTION_BENCH_JOB))
        keep_job(query_text(&page->query, &OPTION_BENCH_JOB), out);
}

static bool refuse_base_job(const char *name, bool is_ambiguous, const BenchPool *pool,
                            Error *error)
{
    Names *seen = names_new();
    Text jobs = {0};
    for (size_t i = 0, count = 0; i < pool->series.count && count <= JOBS_NAMED; i++) {
        const BenchJob *job = pool->series.items[i].first->job;
        if (names_intern(seen, slice_of(job->id)) <= count)
            continue;
        text_separate(&jobs, ", ");
        text_add(&jobs, count++ < JOBS_NAMED ? job->id : "...");
        if (count <= JOBS_NAMED && !*job->name && *job->runtime)
            text_printf(&jobs, " (%s)", job->runtime);
    }
    error_set(error, "--base-job '%.200s' matches %s job; choose one of: %.600s", name,
              is_ambiguous ? "more than one" : "no", text_str(&jobs));
    text_free(&jobs);
    names_free(seen);
    return false;
}

/* The job comes from the base's reports if there are any, and otherwise from the subject's. */
static bool split_by_job(const Page *page, const char *name, BenchState *state, Error *error)
{
    const BenchPool *pool = state->base.inputs.count ? &state->base : &state->subject;
    BenchSeriesList all = {0};
    keep_matching(NULL, pool, &all);
    keep_job(name, &all);
    state->base_job = all.count ? all.items[0]->first->job : NULL;
    bool is_ambiguous = false;
    for (size_t i = 1; i < all.count; i++)
        is_ambiguous |= strcmp(all.items[i]->first->job->key, state->base_job->key) != 0;
    ARRAY_FREE(all);
    if (!state->base_job || is_ambiguous)
        return refuse_base_job(name, is_ambiguous, pool, error);

    keep_matching(query_text(&page->query, &OPTION_FILTER), pool, &state->bases);
    keep_job(name, &state->bases);
    Map in_base = {0};
    for (size_t i = 0; i < state->bases.count; i++)
        map_put(&in_base, (uintptr_t)state->bases.items[i], 0);
    size_t kept = 0;
    for (size_t i = 0; i < state->subjects.count; i++)
        if (map_get(&in_base, (uintptr_t)state->subjects.items[i]) == NO_ID)
            state->subjects.items[kept++] = state->subjects.items[i];
    state->subjects.count = kept;
    map_free(&in_base);
    return true;
}

static bool is_base(const Input *input)
{
    return input->is_base;
}

/* A folder may hold no input, and a study's gate has inputs but no arguments. */
static bool was_given_a_base(const Workspace *workspace)
{
    for (size_t i = 0; i < workspace->arguments.count; i++)
        if (workspace->arguments.items[i].is_base)
            return true;
    return inputs_any(workspace, is_base);
}

/* In the overview, --subject and --baseline may name two traces beside a report. */
static bool was_named_a_base(const Page *page)
{
    const char *name = query_text(&page->query, &OPTION_SUBJECT);
    Error unused;
    const Input *subject = name ? input_named(page->workspace, name, &unused) : NULL;
    return !page->query.on_screen && query_has(&page->query, &OPTION_BASELINE) &&
           (!subject || subject->bench);
}

bool bench_choose_sides(Page *page, BenchState *state, Error *error)
{
    if (!pool_sides(page, state, error))
        return false;
    if (!state->subject.inputs.count)
        return true;
    const char *job = query_text(&page->query, &OPTION_BENCH_JOB);
    const char *base_job = query_text(&page->query, &OPTION_BENCH_BASE_JOB);
    /* A base that holds no report must not let a build pass in silence. */
    state->compares = base_job || state->base.inputs.count || was_given_a_base(page->workspace) ||
                      was_named_a_base(page);
    bench_keep_series(page, &state->subject, &state->subjects);
    if (base_job)
        return split_by_job(page, base_job, state, error);
    keep_matching(query_text(&page->query, &OPTION_FILTER), &state->base, &state->bases);
    if (job)
        keep_base_job(job, &state->subjects, &state->bases);
    return true;
}
