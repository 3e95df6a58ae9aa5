#include "model/bench/traces.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "model/cost/profile.h"

#define STAMP_SHAPE "-00000000-000000"
/* The marks of an iteration lie a little outside its clock: by 50 to 470 µs in our recordings. Two
 * runs of an iteration seldom agree that closely. */
#define MOST_MARK_DELAY_NS 500e3
#define MOST_MARK_DELAY_SHARE 0.02
#define LEAST_MARK_DELAY_NS (-20e3)
#define LEAST_MATCHED_SHARE 0.75
enum { MOST_MATCHED_ITERATIONS = 1000, STAMP_ERROR_SECONDS = 2 };

static bool is_measured(const Trace *trace, const Mark *mark)
{
    return mark->kind != MARK_POINT && mark->thread != NO_ID &&
           slice_ends(names_slice(trace->names, mark->name), "/" MEASURED_INTERVAL);
}

/* The process that ran the measured iterations; NO_ID in any other trace. */
static uint32_t bench_trace_process(const Trace *trace)
{
    for (size_t i = 0; i < trace->marks.count; i++)
        if (is_measured(trace, &trace->marks.items[i]))
            return trace->threads.items[trace->marks.items[i].thread].process;
    return NO_ID;
}

void bench_trace_narrow(const Trace *trace, Scope *scope)
{
    uint32_t process = bench_trace_process(trace);
    for (size_t i = 0; i < trace->processes.count; i++)
        scope->processes[i] &= i == process;
    for (size_t i = 0; i < trace->threads.count; i++)
        scope->threads[i] &= trace->threads.items[i].process == process;
}

bool bench_trace_scope(const Trace *trace, Scope *scope, Error *error)
{
    ScopeRequest request = WHOLE_TRACE;
    request.process = "*";
    request.interval = MEASURED_INTERVAL;
    if (!scope_resolve(scope, trace, &request, error))
        return false;
    bench_trace_narrow(trace, scope);
    return true;
}

/* `operations` gets those of the last iteration, which all the others have too. */
static void read_times(const Trace *trace, IterationTimes *out, double *operations)
{
    const Mark *start = NULL;
    for (size_t i = 0; i < trace->marks.count; i++) {
        const Mark *mark = &trace->marks.items[i];
        if (!is_measured(trace, mark))
            continue;
        if (start && mark->kind == MARK_STOP && start->operations && mark->time > start->time) {
            *operations = (double)start->operations;
            ARRAY_PUSH(*out, (double)(mark->time - start->time) / *operations);
        }
        start = mark->kind == MARK_START ? mark : NULL;
    }
}

void bench_trace_times(const Trace *trace, IterationTimes *out)
{
    double unused = 0;
    read_times(trace, out, &unused);
}

MeasuredWork bench_trace_work(const Input *input)
{
    enum { FEWEST_SAMPLES = 30 };
    const Trace *trace = input->trace;
    MeasuredWork work = {0};
    Scope scope;
    Error unused;
    if (!bench_trace_scope(trace, &scope, &unused))
        return work;
    CostProfile profile = cost_profile(trace, trace->ranked, &scope, (ProfileRules){0});
    double *self = xcalloc(trace->methods.count, sizeof *self);
    double most = 0;
    for (StackId stack = 1; stack < trace->stacks.nodes.count; stack++) {
        const CodeVersion *code = &trace->versions.items[trace->stacks.nodes.items[stack].version];
        if (code->next != NO_ID && code->kind >= CODE_TIER0 &&
            code->kind <= CODE_TIER1_INSTRUMENTED)
            work.warming += profile.work[stack];
        if ((self[code->method] += profile.work[stack]) > most) {
            most = self[code->method];
            work.hottest = trace_text(trace, trace->methods.items[code->method].name);
        }
    }
    work.warming = profile.total_work >= FEWEST_SAMPLES ? work.warming / profile.total_work : 0;
    free(self);
    cost_profile_free(&profile);
    scope_free(&scope);
    return work;
}

/* Where the last -yyyyMMdd-HHmmss starts, or the length. */
static size_t find_stamp(Slice text)
{
    size_t len = strlen(STAMP_SHAPE);
    for (size_t at = text.len; at-- >= len;) {
        size_t start = at + 1 - len;
        size_t agreed = 0;
        while (agreed < len &&
               (STAMP_SHAPE[agreed] == '-' ? text.data[start + agreed] == '-'
                                           : isdigit((unsigned char)text.data[start + agreed])))
            agreed++;
        if (agreed == len)
            return start;
    }
    return text.len;
}

/* Stamps sort as text. Empty when there is none. */
static Slice stamp_of(Slice text)
{
    return slice_until(slice_from(text, find_stamp(text)), strlen(STAMP_SHAPE));
}

static Slice file_of(const Input *input)
{
    return slice_file_name(slice_of(input->member ? input->member : input->path));
}

void bench_trace_name(const Input *input, Text *out)
{
    Slice file = file_of(input);
    text_add_slice(out, input->trace->benchmark
                            ? names_slice(input->trace->names, input->trace->benchmark)
                            : slice_until(file, find_stamp(file)));
}

/* A file's name has "_" for each character that it cannot hold. Returns what follows the name. */
static bool starts_alike(Slice file, const char *name, Slice *rest)
{
    size_t at = 0;
    for (; name[at] && at < file.len; at++)
        if (file.data[at] != name[at] && (file.data[at] != '_' || isalnum((unsigned char)name[at])))
            return false;
    *rest = slice_from(file, at);
    return !name[at];
}

bool bench_trace_is_of_case(const Input *input, const BenchCase *result)
{
    if (input->trace->benchmark)
        return strcmp(trace_text(input->trace, input->trace->benchmark), result->name) == 0;
    Slice rest;
    return starts_alike(file_of(input), result->name, &rest) && slice_starts(rest, "-");
}

Slice bench_trace_job(const Trace *trace)
{
    Slice command =
        names_slice(trace->names, trace->processes.items[bench_trace_process(trace)].command_line);
    Slice told = slice_from(command, slice_find(command, " --job ") + strlen(" --job "));
    told = slice_until(told, slice_find(told, " --"));
    return slice_starts(told, "\"") ? slice_from(slice_until(told, told.len - 1), 1) : told;
}

static bool is_of_job(const Input *input, const BenchJob *job)
{
    Slice told = bench_trace_job(input->trace);
    Slice settings = slice_from(slice_of(job->text), strlen(job->id) + 1);
    if (told.len)
        return slice_is(told, job->id) ||
               (slice_is(told, "Default") && strcmp(job->id, "DefaultJob") == 0) ||
               (!*job->name && settings.len == told.len + 1 &&
                memcmp(settings.data, told.data, told.len) == 0);
    Slice file = file_of(input);
    return *job->runtime && slice_ends(slice_until(file, find_stamp(file)), job->runtime);
}

bool bench_runs_several_jobs(BenchRun run)
{
    const BenchReport *report = run.input->bench;
    for (size_t i = 0; report->jobs.count > 1 && i < report->cases.count; i++)
        if (report->cases.items[i].job != run.result->job &&
            strcmp(report->cases.items[i].name, run.result->name) == 0)
            return true;
    return false;
}

static size_t shared_folders(const char *a, const char *b)
{
    size_t folders = 0;
    for (; *a && *a == *b; a++, b++)
        folders += *a == '/' || *a == ':';
    return folders;
}

/* A new run replaces a folder's reports and adds to its traces. A report's title has the time at
 * which its run began, so its trace is the first from then on. */
static bool is_better(const Input *report, const Input *trace, const Input *best)
{
    size_t nearness = shared_folders(report->name, trace->name);
    if (!best || nearness != shared_folders(report->name, best->name))
        return !best || nearness > shared_folders(report->name, best->name);
    Slice stamps[] = {stamp_of(file_of(trace)), stamp_of(file_of(best))};
    int order = memcmp(stamps[0].data, stamps[1].data, MIN(stamps[0].len, stamps[1].len));
    return stamp_of(slice_of(report->bench->title)).len ? order < 0 : order > 0;
}

static bool predates(const Input *trace, const BenchReport *report)
{
    Slice began = stamp_of(slice_of(report->title));
    Slice taken = stamp_of(file_of(trace));
    return began.len && taken.len && memcmp(taken.data, began.data, began.len) < 0;
}

static bool is_same_iteration(double marked, double reported, double operations)
{
    double delay = (marked - reported) * operations;
    return delay >= LEAST_MARK_DELAY_NS &&
           delay <= fmin(MOST_MARK_DELAY_NS, marked * operations * MOST_MARK_DELAY_SHARE);
}

/* A profiler traces the last launch. The report leaves out its outliers, so the iterations are
 * matched as the longest sequence that both have. */
static bool has_iterations_of(const Trace *trace, const BenchCase *result)
{
    if (!result->launch_count)
        return false;
    IterationTimes marked = {0};
    double operations = 0;
    read_times(trace, &marked, &operations);
    const BenchLaunch *last = &result->launches[result->launch_count - 1];
    size_t count = MIN(MIN(last->count, marked.count), (size_t)MOST_MATCHED_ITERATIONS);
    size_t matched[MOST_MATCHED_ITERATIONS + 1] = {0};
    for (size_t i = 0; i < marked.count; i++) {
        for (size_t n = 1, diagonal = 0; n <= count; n++) {
            double reported = last->values[last->count - count + n - 1];
            size_t above = matched[n];
            matched[n] = is_same_iteration(marked.items[i], reported, operations)
                             ? diagonal + 1
                             : MAX(above, matched[n - 1]);
            diagonal = above;
        }
    }
    ARRAY_FREE(marked);
    return count && (double)matched[count] >= LEAST_MATCHED_SHARE * (double)count;
}

/* From the end of the trace to the report's date, which is when its run ended; NaN if unknown. A
 * title and a file's name have local time, and a file's own time and a trace's header have UTC. */
static double seconds_before(const Input *trace, const BenchReport *report)
{
    char stamp[sizeof STAMP_SHAPE] = "";
    Slice taken = stamp_of(file_of(trace));
    memcpy(stamp, taken.data, taken.len);
    struct tm parts = {0};
    bool is_known = report->date_source == DATE_FROM_TITLE
                        ? strptime(stamp, "-%Y%m%d-%H%M%S", &parts) != NULL
                        : report->date_source == DATE_FROM_FILE &&
                              strptime(trace_text(trace->trace, trace->trace->started_utc),
                                       "%Y-%m-%dT%H:%M:%S", &parts) != NULL;
    return is_known ? (double)(report->date - timegm(&parts)) - (double)trace->trace->duration / 1e9
                    : NAN;
}

/* So soon after a trace of one of its cases that no other run can have come between. */
static bool ended_with_a_trace(const Workspace *workspace, const BenchReport *report)
{
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        double gap = input->trace ? seconds_before(input, report) : NAN;
        bool is_near = gap >= -STAMP_ERROR_SECONDS && gap <= report->measured_ns / 1e9;
        for (size_t n = 0; is_near && n < report->cases.count; n++)
            if (bench_trace_is_of_case(input, &report->cases.items[n]))
                return true;
    }
    return false;
}

/* The title of a joined run, and any from BenchmarkDotNet 0.16, does not say when it began. Its own
 * trace then has its iterations, unless the profiler made an extra launch. */
static bool can_be_of_run(const Workspace *workspace, const Input *trace, BenchRun run)
{
    const BenchReport *report = run.input->bench;
    if (stamp_of(slice_of(report->title)).len)
        return !predates(trace, report);
    return has_iterations_of(trace->trace, run.result) ||
           (seconds_before(trace, report) >= -STAMP_ERROR_SECONDS &&
            ended_with_a_trace(workspace, report));
}

static bool can_be_of_report(const Workspace *workspace, const Input *trace, const Input *report,
                             const char *name)
{
    for (size_t i = 0; i < report->bench->cases.count; i++) {
        BenchRun run = {report, &report->bench->cases.items[i]};
        if (strcmp(run.result->name, name) == 0 && can_be_of_run(workspace, trace, run))
            return true;
    }
    return false;
}

/* A run that was not profiled must not borrow the trace of another run. */
static bool is_of_another_run(const Workspace *workspace, const Input *trace, BenchRun run)
{
    size_t nearness = shared_folders(run.input->name, trace->name);
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *rival = workspace->inputs.items[i];
        if (rival->bench && shared_folders(rival->name, trace->name) > nearness &&
            can_be_of_report(workspace, trace, rival, run.result->name))
            return true;
    }
    return false;
}

const Input *bench_trace_of(const Workspace *workspace, BenchRun run)
{
    const Input *best = NULL;
    for (size_t i = 0; i < workspace->inputs.count; i++) {
        const Input *input = workspace->inputs.items[i];
        if (input->trace && input->is_base == run.input->is_base &&
            bench_trace_is_of_case(input, run.result) &&
            bench_trace_process(input->trace) != NO_ID && can_be_of_run(workspace, input, run) &&
            is_better(run.input, input, best) &&
            (is_of_job(input, run.result->job) || !bench_runs_several_jobs(run)))
            best = input;
    }
    return best && is_of_another_run(workspace, best, run) ? NULL : best;
}

bool bench_is_profiled_in(const Input *input)
{
    return input->trace && bench_trace_process(input->trace) != NO_ID;
}
