/* Chooses the activity and its requests, groups them, and runs the gate. */
#include "views/requests/view.h"

#include <strings.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "model/trace/trust.h"
#include "views/requests/state.h"
#include "views/runtime/shared.h"

static const Option max_p99_option = {
    "max-p99", VALUE_TIME, "TIME",
    "gate: 99% of the requests take at most this long, such as 200ms", .gate = true};

static void free_state(void *pointer)
{
    RequestsState *state = pointer;
    for (size_t i = 0; state->routes && i < state->requests.routes.count; i++)
        ARRAY_FREE(state->routes[i].members);
    for (size_t i = 0; i < LATENCY_STEPS; i++)
        ARRAY_FREE(state->steps[i].members);
    ARRAY_FREE(state->chosen.members);
    starvation_free(&state->starvation);
    accounts_free(&state->accounts);
    requests_free(&state->requests);
}

static void name_activities(const Trace *trace, const char *pattern, Text *out)
{
    enum { MOST_NAMED = 12 };
    IdList names = requests_activities(trace);
    for (size_t i = 0, named = 0; i < names.count && named <= MOST_NAMED; i++) {
        if (!pattern_matches(pattern, names_slice(trace->names, names.items[i])))
            continue;
        text_separate(out, ", ");
        text_add(out, named++ < MOST_NAMED ? trace_text(trace, names.items[i]) : "...");
    }
    ARRAY_FREE(names);
}

/* A whole name wins over a part of one. NULL on failure. */
static const char *choose_activity(const Page *page, const Input *input, Error *error)
{
    const char *pattern = query_text(&page->query, &OPTION_ACTIVITY);
    if (!pattern)
        return SERVED_REQUEST;
    IdList names = requests_activities(input->trace);
    const char *found = NULL;
    size_t matches = 0;
    for (int exact = 1; exact >= 0 && !matches; exact--) {
        for (size_t i = 0; i < names.count; i++) {
            const char *name = trace_text(input->trace, names.items[i]);
            if (exact ? strcmp(pattern, name) == 0 : pattern_matches(pattern, slice_of(name))) {
                found = name;
                matches++;
            }
        }
    }
    ARRAY_FREE(names);
    if (matches == 1)
        return found;
    Text choices = {0};
    name_activities(input->trace, matches ? pattern : "*", &choices);
    error_set(error, "%.200s: %s '%.100s'; %s%.600s", input->name,
              matches ? "several activities match" : "no activity matches", pattern,
              choices.len ? "choose one of "
                          : "it has none, so record the EventSource with `clrlens collect "
                            "--profile requests --providers NAME`",
              text_str(&choices));
    text_free(&choices);
    return NULL;
}

static bool *choose_routes(Page *page, const Requests *requests)
{
    const char *pattern = query_text(&page->query, &OPTION_ROUTE);
    bool *chosen = arena_alloc(&page->arena, requests->routes.count + 1);
    bool found = false;
    /* A whole route, with or without its method, wins over a part of one. */
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (size_t i = 0; i < requests->routes.count; i++) {
            const char *route = requests->routes.items[i];
            const char *path = strchr(route, '/');
            chosen[i] =
                !pattern || (exact ? !strcmp(pattern, route) || (path && !strcmp(pattern, path))
                                   : pattern_matches(pattern, slice_of(route)));
            found |= chosen[i];
        }
    }
    return chosen;
}

static void measure_group(const RequestsState *state, RequestGroup *group)
{
    group->latency = latency_of(&state->requests, &group->members);
    group->account = accounts_sum(&state->accounts, group->members.items, group->members.count);
}

static void choose_requests(Page *page, RequestsState *state)
{
    const Requests *requests = &state->requests;
    const bool *routes = choose_routes(page, requests);
    size_t count = requests->routes.count;
    state->routes = arena_alloc(&page->arena, (count + 1) * sizeof *state->routes);
    state->medians = arena_alloc(&page->arena, (count + 1) * sizeof *state->medians);
    for (uint32_t i = 0; i < requests->list.count; i++) {
        const Request *request = &requests->list.items[i];
        if (routes[request->route])
            ARRAY_PUSH(state->routes[request->route].members, i);
        state->has_several_processes |= request->process != requests->list.items[0].process;
    }
    Text name = {0};
    for (size_t i = 0; i < count; i++) {
        RequestGroup *route = &state->routes[i];
        route->name = requests->routes.items[i];
        state->medians[i] = latency_of(requests, &route->members).p50.request;
        size_t kept = 0;
        for (size_t n = 0; n < route->members.count; n++) {
            uint32_t index = route->members.items[n];
            text_clear(&name);
            if (!page_keeps(page, route->name) &&
                !page_keeps(page, request_name(requests, &requests->list.items[index], &name)))
                continue;
            route->members.items[kept++] = index;
            ARRAY_PUSH(state->chosen.members, index);
        }
        route->members.count = kept;
        state->routes_in_use += kept > 0;
        measure_group(state, route);
    }
    text_free(&name);
    measure_group(state, &state->chosen);
}

static void fill_steps(Page *page, RequestsState *state)
{
    for (size_t i = 0; i < state->chosen.members.count; i++) {
        uint32_t index = state->chosen.members.items[i];
        if (state->requests.list.items[index].state == REQUEST_UNTIMED)
            continue;
        size_t step = latency_step(request_length(&state->requests.list.items[index]));
        ARRAY_PUSH(state->steps[step].members, index);
        state->first_step = state->end_step ? state->first_step : step;
        state->end_step = step + 1;
    }
    Text slowest = {0};
    for (size_t i = state->first_step; i < state->end_step; i++) {
        RequestGroup *step = &state->steps[i];
        step->name = arena_printf(&page->arena, "%s to %s", requests_show_step(i).text,
                                  requests_show_step(i + 1).text);
        measure_group(state, step);
        text_clear(&slowest);
        if (step->members.count)
            step->slowest = arena_strdup(
                &page->arena, requests_identity(page, ARRAY_LAST(step->members), &slowest));
    }
    text_free(&slowest);
}

static const char *why_empty(Page *page, const RequestsState *state, bool lists_pool)
{
    const Trace *trace = state->trace;
    if (lists_pool)
        return state->starvation.time ? "No recorded wait on a thread of the pool matches."
               : topic_recorded(trace, TOPIC_POOL) == RECORDED_YES
                   ? "The thread pool was not starved."
                   : runtime_explain_absence(page, trace, TOPIC_POOL);
    Text names = {0};
    name_activities(trace, SERVED_REQUEST, &names);
    const char *why = "No request matches, or none starts in this process and range of time.";
    if (!names.len && requests_are_served(&state->requests)) {
        name_activities(trace, "*", &names);
        why = arena_printf(&page->arena, "%s%s%s",
                           topic_recorded(trace, TOPIC_REQUESTS) == RECORDED_YES &&
                                   (trust_gap_doubt(state->input) || state->requests.began_before)
                               ? "No request starts in the trace."
                               : runtime_explain_absence(page, trace, TOPIC_REQUESTS),
                           !names.len              ? ""
                           : page->query.on_screen ? " Press i for other activities: "
                                                   : " --activity lists one of these instead: ",
                           text_str(&names));
    }
    text_free(&names);
    return why;
}

static void show_rows(Page *page, const RequestsState *state)
{
    const Query *query = &page->query;
    bool opens_freely = query->on_screen && !query_has(query, &OPTION_REQUESTS_GROUP) &&
                        !query_has(query, &OPTION_ROUTE);
    bool lists_pool = query_has(query, &OPTION_POOL) ||
                      (opens_freely && !state->requests.list.count && state->starvation.time);
    if (lists_pool)
        requests_show_blockers(page);
    else if (query_is(query, &OPTION_REQUESTS_GROUP, "duration"))
        requests_show_histogram(page);
    else if (query_is(query, &OPTION_REQUESTS_GROUP, "route") ||
             (opens_freely && state->routes_in_use > 1))
        requests_show_routes(page);
    else
        requests_show_singly(page);
    page->empty = why_empty(page, state, lists_pool);
}

static bool serves_requests(const Trace *trace, uint32_t process)
{
    for (size_t i = 0; i < trace->marks.count; i++) {
        const Mark *mark = &trace->marks.items[i];
        if (mark->thread != NO_ID && trace->threads.items[mark->thread].process == process &&
            slice_is(names_slice(trace->names, mark->name), SERVED_REQUEST))
            return true;
    }
    return false;
}

static void judge(Page *page, RequestsState *state)
{
    const char *doubt = trust_gap_doubt(state->input);
    if (!doubt && !state->requests.list.count && requests_are_served(&state->requests) &&
        topic_recorded(state->trace, TOPIC_REQUESTS) != RECORDED_YES)
        doubt = topic_explain_absence(state->trace, TOPIC_REQUESTS, &page->arena);
    ARRAY_PUSH(page->verdicts, latency_judge_p99(&state->requests, &state->chosen.members,
                                                 query_number(&page->query, &max_p99_option, 0),
                                                 doubt, &page->arena));
}

static bool build(Page *page, Error *error)
{
    Sides sides;
    if (!runtime_choose_among(page, input_has_trace,
                              "No input is a trace. Record one with `clrlens collect --pid PID -o "
                              "service.nettrace`.",
                              &sides, error))
        return false;
    if (!sides.subject)
        return true;
    const Trace *trace = sides.subject->trace;
    const char *activity = choose_activity(page, sides.subject, error);
    /* A whole machine's busiest process need not be the service. */
    page->spans_processes = trace->focus != NO_ID && !serves_requests(trace, trace->focus);
    Scope scope;
    if (!activity || !page_resolve_scope(page, sides.subject, false, &scope, error))
        return false;
    RequestsState *state = page_new_state(page, sizeof *state, free_state);
    *state = (RequestsState){sides.subject, trace,
                             strcmp(activity, SERVED_REQUEST) == 0 ? "request"
                             : strcmp(activity, HTTP_CALL) == 0    ? "call"
                                                                   : "occurrence",
                             requests_find(trace, &scope, activity),
                             .starvation = starvation_find(trace, &scope)};
    scope_free(&scope);
    if (state->requests.list.count) {
        Owners owners = owners_new(&state->requests);
        state->accounts = accounts_new(&owners);
        owners_free(&owners);
    }
    choose_requests(page, state);
    fill_steps(page, state);
    requests_summarise(page);
    show_rows(page, state);
    if (query_has(&page->query, &max_p99_option))
        judge(page, state);
    return true;
}

static bool next_grouping(const Page *page, RowId row, Jump *jump, Text *message)
{
    const char *next = page_column(page, "p99_ms")       ? "request"
                       : page_column(page, "elapsed_ms") ? "duration"
                                                         : "route";
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_POOL);
    query_set(&jump->query, &OPTION_REQUESTS_GROUP, next);
    return true;
}

static bool toggle_pool(const Page *page, RowId row, Jump *jump, Text *message)
{
    static const Option *const modes[] = {&OPTION_POOL, NULL};
    options_toggle_mode(&jump->query, modes, &OPTION_POOL);
    return true;
}

static bool next_activity(const Page *page, RowId row, Jump *jump, Text *message)
{
    const RequestsState *state = requests_state(page);
    IdList names = requests_activities(state->trace);
    const char *next = NULL;
    bool is_past_current = requests_are_served(&state->requests);
    for (size_t i = 0; i < names.count && !next; i++) {
        const char *name = trace_text(state->trace, names.items[i]);
        next = is_past_current && strcmp(name, SERVED_REQUEST) != 0 ? name : NULL;
        is_past_current |= strcmp(name, state->requests.activity) == 0;
    }
    ARRAY_FREE(names);
    if (!next && requests_are_served(&state->requests)) {
        text_add(message, "The trace has no other start and stop events.");
        return false;
    }
    static const Option *const modes[] = {&OPTION_POOL, &OPTION_ROUTE, &OPTION_REQUESTS_GROUP,
                                          &OPTION_ACTIVITY, NULL};
    options_toggle_mode(&jump->query, modes, NULL);
    if (next)
        query_set(&jump->query, &OPTION_ACTIVITY, next);
    return true;
}

static const Option *const options[] = {&max_p99_option,  &OPTION_REQUESTS_GROUP, &OPTION_ROUTE,
                                        &OPTION_ACTIVITY, &OPTION_POOL,           &OPTION_FILTER,
                                        &OPTION_PROCESS,  &OPTION_FROM,           &OPTION_TO,
                                        &OPTION_INTERVAL, &OPTION_SUBJECT,        NULL};

static const ViewKey keys[] = {
    RUNTIME_LIST_KEY,
    {MEANS_GROUP, KEY_ACTS, .hinted = true, .help = "list routes, single requests, or a histogram",
     .act = next_grouping},
    {MEANS_THREADS, KEY_ACTS, .hinted = true,
     .help = "list what blocked a starved thread pool, or stop", .act = toggle_pool},
    {MEANS_INTERVAL, KEY_ACTS, .hinted = true,
     .help = "go to the trace's next start and stop activity", .act = next_activity},
    {0},
};

const View requests_view = {
    .command = "requests",
    .title = "Runtime",
    .digit = '8',
    .arguments = "TRACE",
    .purpose = "served requests: percentiles, where their time went, and a starved thread pool",
    .options = options,
    .keys = keys,
    .feeds_overview = true,
    .suits = runtime_has_requests,
    .build = build,
};
