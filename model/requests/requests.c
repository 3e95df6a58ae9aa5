#include "model/requests/requests.h"

#include "model/core/sort.h"
#include "model/requests/routes.h"

bool requests_are_served(const Requests *requests)
{
    return strcmp(requests->activity, SERVED_REQUEST) == 0;
}

static bool has_paths(const Requests *requests)
{
    return requests_are_served(requests) || strcmp(requests->activity, HTTP_CALL) == 0;
}

static uint32_t process_of(const Trace *trace, const Mark *mark)
{
    return trace->threads.items[mark->thread].process;
}

static int64_t process_of_mark(const void *context, uint32_t id)
{
    const Trace *trace = context;
    return process_of(trace, &trace->marks.items[id]);
}

static int by_start(const void *left, const void *right)
{
    const Request *a = left;
    const Request *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start)
                                : COMPARE(a->start_mark, b->start_mark);
}

static IdList marks_of(const Trace *trace, const Scope *scope, const char *activity)
{
    IdList marks = {0};
    Map is_wanted = {0};
    for (uint32_t i = 0; i < trace->marks.count && work_is_kept(i, trace->marks.count); i++) {
        const Mark *mark = &trace->marks.items[i];
        uint32_t *wanted = map_slot(&is_wanted, mark->name);
        if (*wanted == NO_ID)
            *wanted = slice_is(names_slice(trace->names, mark->name), activity);
        if (*wanted && mark->kind != MARK_POINT && mark->thread != NO_ID &&
            (!scope || scope->processes[process_of(trace, mark)]))
            ARRAY_PUSH(marks, i);
    }
    map_free(&is_wanted);
    sort_ids_by_key(marks.items, marks.count, intervals_time_of_mark, trace->marks.items);
    if (trace->processes.count > 1)
        sort_ids_by_key(marks.items, marks.count, process_of_mark, trace);
    return marks;
}

static void add_request(Requests *requests, const Scope *scope, Occurrence found, int64_t horizon)
{
    const Mark *marks = requests->trace->marks.items;
    const Mark *first = &marks[found.start != NO_ID ? found.start : found.stop];
    if (scope && !scope_has_time(scope, first->time))
        return;
    if (found.start == NO_ID) {
        requests->began_before += !found.ambiguous;
        if (!found.ambiguous)
            requests->last_early_stop = MAX(requests->last_early_stop, first->time);
        return;
    }
    Request request = {first->time,
                       first->time,
                       first->label,
                       .process = process_of(requests->trace, first),
                       .start_mark = found.start,
                       .stop_mark = found.stop,
                       .state = found.ambiguous       ? REQUEST_UNTIMED
                                : found.stop == NO_ID ? REQUEST_OPEN
                                                      : REQUEST_FINISHED};
    if (request.state != REQUEST_UNTIMED)
        request.end = found.stop == NO_ID ? horizon : marks[found.stop].time;
    requests->has_ids |= first->activity != 0;
    ARRAY_PUSH(requests->list, request);
}

/* An attach switches providers on one after another, so the first requests can lack the ids that
 * the rest have. They count as begun before the recording. Returns how many were left out. */
static size_t skip_starts_before_ids(const Trace *trace, const Scope *scope, IdList *marks)
{
    const Mark *all = trace->marks.items;
    size_t first = 0;
    while (first < marks->count &&
           !(all[marks->items[first]].kind == MARK_START && all[marks->items[first]].activity))
        first++;
    if (first == marks->count)
        return 0;
    size_t kept = 0;
    size_t skipped = 0;
    for (size_t i = 0; i < marks->count; i++) {
        const Mark *mark = &all[marks->items[i]];
        if (i >= first || mark->kind != MARK_START)
            marks->items[kept++] = marks->items[i];
        else
            skipped += !scope || scope_has_time(scope, mark->time);
    }
    marks->count = kept;
    return skipped;
}

enum { LONGEST_STOPPING_NS = 250000000 };

/* `marks` are of one process. */
static void add_requests(Requests *requests, const Scope *scope, IdList *marks)
{
    const Trace *trace = requests->trace;
    const Mark *last = &trace->marks.items[ARRAY_LAST(*marks)];
    int64_t watched_to = trace->processes.items[process_of(trace, last)].watched_to;
    int64_t horizon = MAX(watched_to ? watched_to : trace->duration, last->time);
    /* Events stop some time before the rundown that marks the end. */
    if (watched_to && horizon - last->time < LONGEST_STOPPING_NS)
        horizon = last->time;
    size_t at_least = requests->began_before + skip_starts_before_ids(trace, scope, marks);
    Occurrences found = intervals_pair(trace, marks);
    for (size_t i = 0; i < found.count && work_is_kept(i, found.count); i++)
        add_request(requests, scope, found.items[i], horizon);
    requests->began_before = MAX(requests->began_before, at_least);
    ARRAY_FREE(found);
}

static void mark_failures(Requests *requests)
{
    const Trace *trace = requests->trace;
    Map failed = {0};
    for (size_t i = 0; i < trace->requests.failures.count; i++)
        map_put(&failed, trace->requests.failures.items[i], 1);
    for (size_t i = 0; failed.count && i < requests->list.count; i++) {
        Request *request = &requests->list.items[i];
        request->failed = map_get(&failed, trace->marks.items[request->start_mark].activity) == 1;
    }
    map_free(&failed);
}

static void assign_routes(Requests *requests)
{
    Map path_by_label = {0};
    RoutedPaths paths = {0};
    ARRAY_RESERVE(paths, 1);
    for (size_t i = 0; i < requests->list.count; i++) {
        Request *request = &requests->list.items[i];
        uint32_t *path = map_slot(&path_by_label, request->label);
        if (*path == NO_ID) {
            *path = (uint32_t)paths.count;
            ARRAY_PUSH(paths,
                       (RoutedPath){.text = names_slice(requests->trace->names, request->label)});
        }
        paths.items[request->route = *path].requests++;
    }
    Names *routes = routes_assign(&paths);
    for (size_t i = 0; i < requests->list.count; i++)
        requests->list.items[i].route = paths.items[requests->list.items[i].route].route;
    for (NameId route = 0; route < names_count(routes); route++)
        ARRAY_PUSH(requests->routes, route
                                         ? arena_strdup(&requests->arena, names_text(routes, route))
                                         : requests->activity);
    names_free(routes);
    ARRAY_FREE(paths);
    map_free(&path_by_label);
}

Requests requests_find(const Trace *trace, const Scope *scope, const char *activity)
{
    Requests requests = {trace, .activity = activity};
    IdList marks = marks_of(trace, scope, activity);
    size_t processes = 0;
    for (size_t first = 0, end = 0; first < marks.count && work_state() != WORK_DISCARDED;
         first = end, processes++) {
        uint32_t process = process_of(trace, &trace->marks.items[marks.items[first]]);
        while (end < marks.count &&
               process_of(trace, &trace->marks.items[marks.items[end]]) == process)
            end++;
        add_requests(&requests, scope, &(IdList){marks.items + first, .count = end - first});
    }
    ARRAY_FREE(marks);
    if (work_state() == WORK_DISCARDED)
        requests.list.count = 0;
    if (requests.list.count && processes > 1)
        qsort(requests.list.items, requests.list.count, sizeof(Request), by_start);
    mark_failures(&requests);
    if (has_paths(&requests))
        assign_routes(&requests);
    else
        ARRAY_PUSH(requests.routes, activity);
    return requests;
}

void requests_free(Requests *requests)
{
    ARRAY_FREE(requests->list);
    ARRAY_FREE(requests->routes);
    arena_free(&requests->arena);
}

IdList requests_activities(const Trace *trace)
{
    IdList names = {0};
    Map seen = {0};
    for (size_t i = 0; i < trace->marks.count; i++) {
        const Mark *mark = &trace->marks.items[i];
        if (mark->kind != MARK_START || mark->thread == NO_ID || map_get(&seen, mark->name) == 1)
            continue;
        map_put(&seen, mark->name, 1);
        ARRAY_PUSH(names, mark->name);
    }
    map_free(&seen);
    return names;
}

const char *request_name(const Requests *requests, const Request *request, Text *scratch)
{
    const char *label = trace_text(requests->trace, request->label);
    if (!*label || has_paths(requests))
        return *label ? label : requests->activity;
    text_printf(scratch, "%s %s", requests->activity, label);
    return text_str(scratch);
}

bool *requests_new_lasting_flags(const Requests *requests)
{
    enum { SECOND_NS = 1000000000 };
    struct {
        size_t all, lasting;
    } *counts = xcalloc(requests->routes.count + 1, sizeof *counts);
    for (const Request *one = requests->list.items; one < ARRAY_END(requests->list); one++) {
        counts[one->route].all++;
        counts[one->route].lasting +=
            one->state == REQUEST_OPEN && request_length(one) >= SECOND_NS;
    }
    bool *flags = xcalloc(requests->routes.count + 1, sizeof *flags);
    size_t flagged = 0;
    for (size_t route = 0; route < requests->routes.count; route++) {
        flags[route] = counts[route].lasting && 2 * counts[route].lasting >= counts[route].all;
        flagged += flags[route] ? counts[route].all : 0;
    }
    /* A service in which most requests stay open has hung. */
    if (2 * flagged > requests->list.count)
        memset(flags, 0, requests->routes.count * sizeof *flags);
    free(counts);
    return flags;
}

bool requests_calls_connect_anew(const Trace *trace)
{
    enum { REQUEST_START = 1, CONNECTION_ESTABLISHED = 4, FEWEST = 20 };
    uint64_t calls = 0;
    uint64_t connections = 0;
    for (const EventKind *kind = trace->event_kinds.items; kind < ARRAY_END(trace->event_kinds);
         kind++) {
        if (!slice_is(names_slice(trace->names, kind->provider), HTTP_PROVIDER))
            continue;
        calls += kind->id == REQUEST_START ? kind->count : 0;
        connections += kind->id == CONNECTION_ESTABLISHED ? kind->count : 0;
    }
    return connections >= FEWEST && 4 * connections >= 3 * calls;
}
