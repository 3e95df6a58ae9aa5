#include "views/page/benchmark_choice.h"

#include <string.h>

#include "model/bench/traces.h"
#include "model/core/pattern.h"

enum { CHOICES_NAMED = 6 };

void benchmark_label(BenchRun run, Text *out)
{
    text_add(out, run.result->name);
    if (bench_runs_several_jobs(run))
        text_printf(out, " [%s]", run.result->job->id);
}

BenchRun benchmark_of_trace(const Workspace *workspace, const Input *trace)
{
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *report = workspace->inputs.items[i];
        for (size_t n = 0; report->bench && n < report->bench->cases.count; n++) {
            BenchRun run = {report, &report->bench->cases.items[n]};
            if (bench_trace_is_of_case(trace, run.result) &&
                bench_trace_of(workspace, run) == trace)
                return run;
        }
    }
    return (BenchRun){0};
}

void benchmark_label_of_trace(const Workspace *workspace, const Input *trace, Text *out)
{
    BenchRun run = benchmark_of_trace(workspace, trace);
    if (run.input)
        benchmark_label(run, out);
    else
        bench_trace_name(trace, out);
}

typedef struct {
    const Input *input;
    BenchRun run;
    const char *label;
    bool is_base;
    bool is_compared; /* its report is on a side of the Bench pane */
} TracedCase;

typedef ARRAY(TracedCase) Choices;

/* A trace is on the side of its report, which --subject or --baseline may have chosen. */
static Choices list_choices(const Workspace *workspace, const InputList *subjects,
                            const InputList *bases, Arena *arena)
{
    Choices choices = {0};
    Text label = {0};
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (!bench_is_profiled_in(input))
            continue;
        text_clear(&label);
        benchmark_label_of_trace(workspace, input, &label);
        BenchRun run = benchmark_of_trace(workspace, input);
        bool in_bases = input_list_has(bases, run.input);
        bool is_compared = in_bases || input_list_has(subjects, run.input);
        ARRAY_PUSH(choices, (TracedCase){input, run, arena_strdup(arena, text_str(&label)),
                                         is_compared ? in_bases : input->is_base, is_compared});
    }
    text_free(&label);
    return choices;
}

/* Of a benchmark's several traces, one that a report vouches for, and best a chosen report; or else
 * the last. */
static bool can_replace(const TracedCase *choice, const TracedCase *other)
{
    return !other || !other->run.input || (choice->is_compared && !other->is_compared);
}

static bool refuse(const Choices *choices, const char *pattern, bool several, Error *error)
{
    Text names = {0};
    size_t named = 0;
    for (size_t i = 0; i < choices->count && named <= CHOICES_NAMED; i++) {
        const TracedCase *choice = &choices->items[i];
        if (choice->is_base || (several && !pattern_matches(pattern, slice_of(choice->label))))
            continue;
        text_separate(&names, "; ");
        text_add(&names, named++ < CHOICES_NAMED ? choice->label : "...");
    }
    if (named)
        error_set(error, "--benchmark '%.200s' matches %s traced benchmark; choose one of: %.600s",
                  pattern, several ? "more than one" : "no", text_str(&names));
    else
        error_set(error, "no benchmark has a trace; " HOW_TO_TRACE_BENCHMARKS);
    text_free(&names);
    return false;
}

/* The report that has the trace's case, if that was measured in another run than the trace. */
static const Input *report_of_other_run(const TracedCase *choice, const InputList *reports)
{
    for (size_t i = 0; !choice->run.input && i < reports->count; i++) {
        const BenchReport *report = reports->items[i]->bench;
        for (size_t n = 0; !report->is_table && n < report->cases.count; n++) {
            BenchRun run = {reports->items[i], &report->cases.items[n]};
            if (bench_trace_is_of_case(choice->input, run.result) && !bench_runs_several_jobs(run))
                return run.input;
        }
    }
    return NULL;
}

static bool check_own_run(const TracedCase *choice, const InputList *reports, Error *error)
{
    const Input *report = choice ? report_of_other_run(choice, reports) : NULL;
    return !report ||
           error_set(error,
                     "nothing shows that %.400s comes from the same run as %.300s; run again with "
                     "--profiler EP, or open that trace without the report",
                     choice->input->name, report->name);
}

static bool is_same_benchmark(const TracedCase *a, const TracedCase *b)
{
    if (!a->run.input || !b->run.input || strcmp(a->label, b->label) == 0)
        return strcmp(a->label, b->label) == 0;
    return strcmp(a->run.result->name, b->run.result->name) == 0 &&
           strcmp(a->run.result->job->key, b->run.result->job->key) == 0;
}

bool benchmark_choose_traces(const Workspace *workspace, const Query *query, const char *pattern,
                             Sides *sides, Error *error)
{
    Arena arena = {0};
    InputList subjects = {0};
    InputList bases = {0};
    bool ok =
        inputs_choose_replicates(workspace, query, input_has_report, &subjects, &bases, error);
    Choices choices = list_choices(workspace, &subjects, &bases, &arena);
    const TracedCase *subject = NULL;
    const TracedCase *base = NULL;
    bool several = false;
    for (int exact = 1; exact >= 0 && !subject; exact--) {
        for (size_t i = 0; i < choices.count; i++) {
            const TracedCase *choice = &choices.items[i];
            if (choice->is_base || (exact ? strcmp(choice->label, pattern) != 0
                                          : !pattern_matches(pattern, slice_of(choice->label))))
                continue;
            several |= subject && strcmp(subject->label, choice->label) != 0;
            subject = can_replace(choice, subject) ? choice : subject;
        }
    }
    for (size_t i = 0; subject && i < choices.count; i++) {
        const TracedCase *choice = &choices.items[i];
        if (choice->is_base && is_same_benchmark(subject, choice) && can_replace(choice, base))
            base = choice;
    }
    *sides = (Sides){subject ? subject->input : NULL, base ? base->input : NULL};
    ok = ok && ((subject && !several) || refuse(&choices, pattern, several, error)) &&
         check_own_run(subject, &subjects, error) && check_own_run(base, &bases, error);
    ARRAY_FREE(subjects);
    ARRAY_FREE(bases);
    ARRAY_FREE(choices);
    arena_free(&arena);
    return ok;
}
