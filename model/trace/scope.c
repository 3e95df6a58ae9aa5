#include "model/trace/scope.h"

#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "model/core/pattern.h"

enum { CHOICES_LISTED = 8 };

/* A process or a thread. */
typedef struct {
    uint64_t id;
    const char *name;
} ScopeChoice;

static void list_choice(Text *choices, size_t position, const char *choice)
{
    if (position <= CHOICES_LISTED)
        text_printf(choices, "%s%s", position ? ", " : "",
                    position < CHOICES_LISTED ? choice : "...");
}

static bool refuse_unmatched(const ScopeChoice *candidates, size_t count, const char *noun,
                             const char *wanted, Error *error)
{
    Text choices = {0};
    Text choice = {0};
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (!candidates[i].id && !*candidates[i].name)
            continue;
        text_clear(&choice);
        text_printf(&choice, "%s%s%llu", candidates[i].name, *candidates[i].name ? " " : "",
                    (unsigned long long)candidates[i].id);
        list_choice(&choices, listed++, text_str(&choice));
    }
    error_set(error, "no %s matches '%.200s'; it has %.700s", noun, wanted,
              listed ? text_str(&choices) : "none by name or id");
    text_free(&choices);
    text_free(&choice);
    return false;
}

/* An id or a whole name wins over a part of a name. */
static bool choose(const ScopeChoice *candidates, size_t count, const char *noun,
                   const char *wanted, bool *chosen, Error *error)
{
    uint64_t id = 0;
    bool is_id = parse_whole(wanted, &id);
    for (int pass = 0; pass < (is_id ? 1 : 2); pass++) {
        bool any = false;
        for (size_t i = 0; i < count; i++) {
            const char *name = candidates[i].name;
            chosen[i] = pass ? *name && pattern_matches(wanted, slice_of(name))
                             : (is_id && candidates[i].id == id) || strcasecmp(name, wanted) == 0;
            any |= chosen[i];
        }
        if (any)
            return true;
    }
    return refuse_unmatched(candidates, count, noun, wanted, error);
}

/* A thread that the focus lacks is looked for in every process. */
static bool choose_threads(Scope *scope, const Trace *trace, const ScopeRequest *request,
                           Error *error)
{
    ScopeChoice *candidates =
        xcalloc(MAX(trace->processes.count, trace->threads.count), sizeof *candidates);
    for (size_t i = 0; i < trace->processes.count; i++) {
        candidates[i] = (ScopeChoice){trace->processes.items[i].pid,
                                      trace_text(trace, trace->processes.items[i].name)};
        scope->processes[i] = request->process || trace->focus == NO_ID || trace->focus == i;
    }
    bool ok = !request->process || strcmp(request->process, "*") == 0 ||
              choose(candidates, trace->processes.count, "process", request->process,
                     scope->processes, error);
    for (size_t i = 0; i < trace->threads.count; i++) {
        const Thread *thread = &trace->threads.items[i];
        candidates[i] = scope->processes[thread->process]
                            ? (ScopeChoice){thread->tid, trace_text(trace, thread->name)}
                            : (ScopeChoice){0, ""};
        scope->threads[i] = true;
    }
    ok = ok && (!request->thread || choose(candidates, trace->threads.count, "thread",
                                           request->thread, scope->threads, error));
    for (size_t i = 0; i < trace->threads.count; i++)
        scope->threads[i] &= scope->processes[trace->threads.items[i].process];
    free(candidates);
    if (ok || request->process || trace->focus == NO_ID)
        return ok;
    ScopeRequest anywhere = {.process = "*", .thread = request->thread};
    Error unused;
    if (!choose_threads(scope, trace, &anywhere, &unused))
        return false;
    memset(scope->processes, 0, trace->processes.count * sizeof *scope->processes);
    for (size_t i = 0; i < trace->threads.count; i++)
        scope->processes[trace->threads.items[i].process] |= scope->threads[i];
    return true;
}

/* Higher for a closer match: a whole name wins over the part after "Provider/", and then the case
 * that was typed over another. 0 for none. */
static int closeness(const char *name, const char *wanted)
{
    const char *slash = strchr(name, '/');
    if (strcasecmp(name, wanted) == 0)
        return 3 + (strcmp(name, wanted) == 0);
    return slash && strcasecmp(slash + 1, wanted) == 0 ? 1 + (strcmp(slash + 1, wanted) == 0) : 0;
}

static const Interval *interval_named(const Trace *trace, const Intervals *intervals,
                                      const char *wanted, Error *error)
{
    const Interval *found = NULL;
    size_t matches = 0;
    int closest = 1;
    Text choices = {0};
    for (size_t i = 0; i < intervals->count; i++) {
        const char *name = trace_text(trace, intervals->items[i].name);
        int own = closeness(name, wanted);
        list_choice(&choices, i, name);
        if (own >= closest) {
            found = &intervals->items[i];
            matches = own > closest ? 1 : matches + 1;
            closest = own;
        }
    }
    if (matches != 1)
        error_set(error, "%s interval is named '%.200s'; it has %.700s",
                  matches ? "more than one" : "no", wanted,
                  choices.len ? text_str(&choices)
                              : "none: record an EventSource's Start and Stop events, or marks "
                                "named NAME:start and NAME:stop");
    text_free(&choices);
    return matches == 1 ? found : NULL;
}

static bool choose_interval(Scope *scope, const Trace *trace, const ScopeRequest *request,
                            Error *error)
{
    Intervals intervals = intervals_find(trace);
    const Interval *interval = interval_named(trace, &intervals, request->interval, error);
    if (interval) {
        interval_describe_faults(interval, &scope->doubt);
        scope->interval = interval->name;
        scope->broken = interval->unpaired || interval->ambiguous;
        for (size_t i = 0; i < interval->ranges.count; i++) {
            TimeRange range = {MAX(interval->ranges.items[i].from, request->from),
                               MIN(interval->ranges.items[i].to, request->to)};
            if (range.from <= range.to)
                ARRAY_PUSH(scope->ranges, range);
        }
        if (!interval->ranges.count)
            error_set(error,
                      "the interval '%.200s' has no usable occurrence (%s); record it again, or "
                      "give --from and --to",
                      request->interval, text_str(&scope->doubt));
        else if (!scope->ranges.count)
            error_set(error, "the interval '%.200s' lies outside --from and --to; widen them",
                      request->interval);
    }
    intervals_free(&intervals);
    return scope->ranges.count > 0;
}

static bool choose_times(Scope *scope, const Trace *trace, const ScopeRequest *request,
                         Error *error)
{
    bool timed = request->interval || request->from != TIME_UNKNOWN || request->to != TIME_NEVER;
    if (timed && !trace->has_times)
        return error_set(
            error, "it has no times, so --from, --to and --interval cannot apply; leave them out");
    if (request->from > request->to)
        return error_set(error, "--from is later than --to; swap them");
    if (request->from > trace->duration)
        return error_set(error, "--from %s is past its end at %s; give an earlier time",
                         show_duration((double)request->from).text,
                         show_duration((double)trace->duration).text);
    if (request->interval)
        return choose_interval(scope, trace, request, error);
    ARRAY_PUSH(scope->ranges,
               (TimeRange){request->from > 0 ? request->from : TIME_UNKNOWN,
                           request->to < trace->duration ? request->to : TIME_NEVER});
    return true;
}

bool scope_resolve(Scope *scope, const Trace *trace, const ScopeRequest *request, Error *error)
{
    *scope = (Scope){.processes = xcalloc(trace->processes.count, sizeof(bool)),
                     .threads = xcalloc(trace->threads.count, sizeof(bool))};
    if (choose_threads(scope, trace, request, error) && choose_times(scope, trace, request, error))
        return true;
    scope_free(scope);
    return false;
}

void scope_free(Scope *scope)
{
    free(scope->processes);
    free(scope->threads);
    ARRAY_FREE(scope->ranges);
    text_free(&scope->doubt);
    *scope = (Scope){0};
}

uint32_t scope_sole_process(const Scope *scope, const Trace *trace)
{
    uint32_t sole = NO_ID;
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        if (scope->processes[i] && sole != NO_ID)
            return NO_ID;
        sole = scope->processes[i] ? i : sole;
    }
    return sole;
}

RuntimeEvidence scope_evidence(const Scope *scope, const Trace *trace)
{
    if (!trace->of_whole_machine)
        return trace->evidence;
    RuntimeEvidence sum = {0};
    for (size_t i = 0; i < trace->processes.count; i++) {
        const RuntimeEvidence *own = &trace->processes.items[i].evidence;
        if (!scope->processes[i] || !has_method_events(own))
            continue;
        bool first = !has_method_events(&sum);
        sum.from_startup = own->from_startup && (first || sum.from_startup);
        sum.rundown_complete = own->rundown_complete && (first || sum.rundown_complete);
        sum.entry_point_events += own->entry_point_events;
        sum.failed_entry_point_events += own->failed_entry_point_events;
        sum.load_events += own->load_events;
        sum.rundown_events += own->rundown_events;
    }
    return sum;
}

TimeRange scope_watched_window(const Scope *scope, const Trace *trace)
{
    TimeRange window = scope_window(scope);
    uint32_t process = scope_sole_process(scope, trace);
    int64_t end = process == NO_ID ? 0 : trace->processes.items[process].watched_to;
    int64_t from = MAX(window.from, 0);
    return (TimeRange){from, MAX(MIN(window.to, end ? end : trace->duration), from)};
}

int64_t scope_time_between(const Scope *scope, int64_t from, int64_t to)
{
    const TimeRanges *ranges = &scope->ranges;
    int64_t sum = 0;
    for (size_t i = time_ranges_first_reaching(ranges, from);
         from < to && i < ranges->count && ranges->items[i].from < to; i++)
        sum += MIN(ranges->items[i].to, to) - MAX(ranges->items[i].from, from);
    return sum;
}

ThreadTimes scope_thread_times(const Scope *scope, const Trace *trace, uint32_t thread)
{
    ThreadTimes sum = {0};
    for (size_t i = 0; scope->threads[thread] && i < scope->ranges.count; i++) {
        TimeRange range = scope->ranges.items[i];
        ThreadTimes times = thread_times_between(&trace->threads.items[thread].readings,
                                                 MAX(range.from, 0), range.to);
        sum.running += times.running;
        sum.runnable += times.runnable;
        sum.blocked += times.blocked;
    }
    return sum;
}

ScopeRequest scope_request_merge(ScopeRequest first, const ScopeRequest *second)
{
    return (ScopeRequest){first.process ? first.process : second->process,
                          first.thread ? first.thread : second->thread,
                          first.interval ? first.interval : second->interval,
                          first.from != TIME_UNKNOWN ? first.from : second->from,
                          first.to != TIME_NEVER ? first.to : second->to};
}

bool scope_is_whole_run(const Scope *scope, const Trace *trace)
{
    enum { DOMAIN_UNLOAD = 157 };
    TimeRange window = scope_window(scope);
    bool ends = false;
    for (size_t i = 0; i < trace->event_kinds.count; i++) {
        const EventKind *kind = &trace->event_kinds.items[i];
        ends |=
            kind->count && kind->id == DOMAIN_UNLOAD &&
            slice_is(names_slice(trace->names, kind->provider), "Microsoft-Windows-DotNETRuntime");
    }
    return ends && scope_evidence(scope, trace).from_startup && !trace->of_whole_machine &&
           window.from <= 0 && window.to >= trace->duration;
}
