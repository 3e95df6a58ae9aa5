/* The list of cases, flat or in groups. */
#include <math.h>
#include <string.h>

#include "model/bench/traces.h"
#include "model/core/sort.h"
#include "views/bench/columns.h"
#include "views/cost/options.h"
#include "views/page/benchmark_choice.h"

static bool has_children(const Page *page, RowId row)
{
    return row >= FIRST_GROUP_ROW;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const BenchState *state = page->state;
    if (parent == ROOT_ROW && state->groups.count) {
        for (size_t i = 0; i < state->groups.count; i++)
            ARRAY_PUSH(*out, FIRST_GROUP_ROW + i);
        return;
    }
    const IdList *members =
        parent == ROOT_ROW ? &state->order : &state->groups.items[parent - FIRST_GROUP_ROW].members;
    for (size_t i = 0; i < members->count; i++)
        ARRAY_PUSH(*out, members->items[i]);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    const BenchState *state = page->state;
    const BenchPair *pair = bench_pair_of_row(page, row);
    return pair ? bench_identity(state, bench_pair_series(pair), scratch)
                : state->groups.items[row - FIRST_GROUP_ROW].name;
}

/* The first of the case's runs that was traced; its input is NULL when none was. */
static BenchRun traced_run(const Page *page, const BenchPair *pair)
{
    for (size_t i = 0; pair && pair->subject && i < pair->subject->runs.count; i++)
        if (bench_trace_of(page->workspace, pair->subject->runs.items[i]))
            return pair->subject->runs.items[i];
    return (BenchRun){0};
}

static bool open_trace(const Page *page, RowId row, Jump *jump)
{
    BenchRun run = traced_run(page, bench_pair_of_row(page, row));
    if (!run.input)
        return false;
    Text label = {0};
    benchmark_label(run, &label);
    cost_jump_to_benchmark(jump, text_str(&label));
    text_free(&label);
    /* The tree unfolds down to it, past the frames of the harness. */
    jump->select = bench_trace_work(bench_trace_of(page->workspace, run)).hottest;
    return true;
}

static void detail(const Page *page, RowId row, Lines *out)
{
    const BenchState *state = page->state;
    const BenchPair *pair = bench_pair_of_row(page, row);
    if (pair) {
        bench_describe_pair(state, pair, out);
        BenchRun run = traced_run(page, pair);
        if (run.input)
            lines_add_fact(out, "Trace", "%s; Enter opens its cost tree",
                           input_short_name(bench_trace_of(page->workspace, run)));
        return;
    }
    const BenchGroup *group = &state->groups.items[row - FIRST_GROUP_ROW];
    lines_add(out, TONE_STRONG, "%s", group->name);
    lines_add_fact(out, "Count", "%s",
                   show_counted((double)group->members.count, "benchmark").text);
    double ratio = bench_mean_ratio(state, &group->members);
    if (!isnan(ratio))
        lines_add_fact(out, "Ratio", "%s, the geometric mean; Change shows the worst benchmark",
                       show_ratio(ratio).text);
}

/* What needs a look comes first, so that a short table loses none of it. */
static int by_need(const void *context, uint32_t left, uint32_t right)
{
    const BenchState *state = context;
    const BenchPair *a = &state->comparison.pairs.items[left];
    const BenchPair *b = &state->comparison.pairs.items[right];
    if (!state->compares)
        return 0;
    BenchChange needs[2];
    double sizes[2];
    for (size_t i = 0; i < 2; i++) {
        const BenchPair *pair = i ? b : a;
        needs[i] = pair->allocation == ALLOCATION_MORE ? MIN(pair->time.change, BENCH_FAILED)
                                                       : pair->time.change;
        sizes[i] = pair->time.change == BENCH_SAME ? 0 : fmax(fabs(log(pair->time.ratio)), 0);
    }
    return needs[0] != needs[1] ? COMPARE(needs[0], needs[1]) : COMPARE(sizes[1], sizes[0]);
}

static void add_group_name(const BenchCase *first, const char *grouping, Text *out)
{
    if (strcmp(grouping, "class") == 0)
        text_add(out, *first->type ? first->type : "(no class)");
    else if (strcmp(grouping, "method") == 0)
        text_add_slice(out, slice_until(slice_of(first->name), strcspn(first->name, "(")));
    else if (strcmp(grouping, "parameter") == 0)
        text_add(out, *first->parameters ? first->parameters : "(no parameters)");
    else
        text_add(out, first->job->text);
}

static void make_groups(Page *page, BenchState *state, const char *grouping)
{
    Names *names = names_new();
    Text name = {0};
    for (size_t i = 0; i < state->order.count; i++) {
        uint32_t member = state->order.items[i];
        text_clear(&name);
        add_group_name(bench_pair_series(&state->comparison.pairs.items[member])->first, grouping,
                       &name);
        NameId id = names_intern(names, name.len ? text_slice(&name) : slice_of("(no name)"));
        if (id > state->groups.count)
            ARRAY_PUSH(state->groups,
                       (BenchGroup){.name = arena_strdup(&page->arena, names_text(names, id))});
        ARRAY_PUSH(state->groups.items[id - 1].members, member);
    }
    text_free(&name);
    names_free(names);
}

void bench_list_cases(Page *page, BenchState *state)
{
    static const RowSource flat = {children, identity, .detail = detail, .open = open_trace};
    static const RowSource grouped = {children, identity, has_children, .detail = detail,
                                      .open = open_trace};
    const char *grouping = query_text(&page->query, &OPTION_BENCH_GROUP);
    for (uint32_t i = 0; i < state->comparison.pairs.count; i++)
        ARRAY_PUSH(state->order, i);
    sort_ids(state->order.items, state->order.count, by_need, state);
    if (grouping)
        make_groups(page, state, grouping);
    page->rows = grouping ? &grouped : &flat;
    page->is_tree = grouping != NULL;
    page->open_depth = grouping != NULL;
    bench_add_case_columns(page, state);
}
