/* Counts by provider and event, which open into the single events. */
#include "views/events/view.h"

#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "model/core/work.h"
#include "views/events/state.h"
#include "views/page/inputs.h"
#include "views/page/page_inputs.h"

static void free_state(void *pointer)
{
    EventsState *state = pointer;
    event_list_release(state->events);
    ARRAY_FREE(state->rows);
    ARRAY_FREE(state->chosen);
    ARRAY_FREE(state->groups);
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const EventsState *state = page->state;
    for (size_t i = 0; i < state->rows.count; i++)
        ARRAY_PUSH(*out, state->rows.items[i]);
}

static const EventKind *kind_of(const Page *page, RowId row)
{
    return &events_state(page)->trace->event_kinds.items[row];
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return cell_text(events_kind_name(events_state(page)->trace, kind_of(page, row), scratch));
}

static Cell get_provider(const Page *page, RowId row, Text *scratch)
{
    return events_provider_cell(events_state(page)->trace, kind_of(page, row));
}

static Cell get_count(const Page *page, RowId row, Text *scratch)
{
    return cell_count(events_state(page)->counts[row]);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share((double)events_state(page)->counts[row], (double)events_state(page)->total);
}

static const char *kind_identity(const Page *page, RowId row, Text *scratch)
{
    return events_state(page)->labels[row];
}

static bool open_kind(const Page *page, RowId row, Jump *jump)
{
    query_unset(&jump->query, &OPTION_FILTER);
    options_forget_order(&jump->query);
    query_set(&jump->query, &OPTION_EVENT, events_state(page)->labels[row]);
    return true;
}

/* A whole name or id wins over a part of a name. */
static size_t choose_kinds(const EventsState *state, const char *pattern, bool *wanted)
{
    const Trace *trace = state->trace;
    Text by_id = {0};
    size_t chosen = 0;
    for (int exact = 1; exact >= 0 && !chosen; exact--) {
        for (size_t i = 0; i < trace->event_kinds.count; i++) {
            const EventKind *kind = &trace->event_kinds.items[i];
            text_clear(&by_id);
            text_printf(&by_id, "%s/%u", trace_text(trace, kind->provider), kind->id);
            wanted[i] = exact ? strcasecmp(pattern, state->labels[i]) == 0 ||
                                    strcasecmp(pattern, text_str(&by_id)) == 0 ||
                                    strcasecmp(pattern, trace_text(trace, kind->name)) == 0
                              : pattern_matches(pattern, slice_of(state->labels[i]));
            chosen += wanted[i];
        }
    }
    text_free(&by_id);
    return chosen;
}

FIELDS_OF(kind_of)

static bool any_has(const EventsState *state, const Scope *scope, const char *name)
{
    bool found = false;
    size_t count = state->events->count;
    for (size_t i = 0; !found && i < count && work_is_kept(i, count); i++) {
        Arena arena = {0};
        found = events_in_scope(scope, &state->events->items[i]) &&
                events_value_of(state, &state->events->items[i], name, &arena, &(EventField){0});
        arena_free(&arena);
    }
    return found;
}

/* A name that no event has is a mistake, and would otherwise give an empty answer. */
static bool check_field(const Page *page, const Scope *scope, const Option *option,
                        const char *name, Error *error)
{
    const EventsState *state = page->state;
    if (!state->events->count || strcmp(name, "activity") == 0 || any_has(state, scope, name))
        return true;
    Arena arena = {0};
    EventFields fields = {0};
    Text names = {0};
    state->trace->event_reader->fields(state->trace->event_reader, state->events->items, &arena,
                                       &fields);
    for (size_t i = 0; i < fields.count; i++)
        text_printf(&names, "%s, ", fields.items[i].name);
    error_set(
        error,
        "--%s: none of these events has a field '%.200s'; the first has %.600sthread and activity",
        option->name, name, text_str(&names));
    text_free(&names);
    ARRAY_FREE(fields);
    arena_free(&arena);
    return false;
}

static void choose_field(EventsState *state, const char *name)
{
    for (size_t i = 0; i < state->chosen.count; i++)
        if (strcmp(state->chosen.items[i], name) == 0)
            return;
    ARRAY_PUSH(state->chosen, name);
}

static bool choose_fields(Page *page, EventsState *state, const Scope *scope, Error *error)
{
    const Query *query = &page->query;
    const char *group = query_text(query, &OPTION_EVENT_GROUP);
    const char *name = NULL;
    for (size_t n = 0; (name = query_nth(query, &OPTION_EVENT_WHERE, n)); n++) {
        if (!strchr(name, '='))
            return error_set(error, "--where takes FIELD=VALUE, as in Reason=Induced; not '%.200s'",
                             name);
        if (!check_field(page, scope, &OPTION_EVENT_WHERE,
                         arena_copy(&page->arena, name, strcspn(name, "=")), error))
            return false;
    }
    for (size_t n = 0; (name = query_nth(query, &OPTION_EVENT_FIELD, n)); n++) {
        if (!check_field(page, scope, &OPTION_EVENT_FIELD, name, error))
            return false;
        choose_field(state, name);
    }
    name = query_text(query, &OPTION_SORT);
    if (name && !(group ? events_is_group_column : events_is_column)(name) &&
        !slice_starts(slice_of(name), "field.")) {
        if (check_field(page, scope, &OPTION_SORT, name, error))
            choose_field(state, name);
        else if (!query->on_screen)
            return false;
    }
    return !group || check_field(page, scope, &OPTION_EVENT_GROUP, group, error);
}

static bool list_events(Page *page, EventsState *state, const Scope *scope, size_t kinds,
                        Error *error)
{
    if (!choose_fields(page, state, scope, error))
        return false;
    events_choose(page, scope);
    page_add_fact(page, "events", cell_count(state->rows.count));
    lines_add_fact(&page->headline, "Events", "%s of the trace's %s",
                   show_count((double)state->rows.count).text,
                   show_count((double)state->trace->event_count).text);
    const char *condition = NULL;
    for (size_t n = 0; (condition = query_nth(&page->query, &OPTION_EVENT_WHERE, n)); n++)
        lines_extend(&page->headline, TONE_PLAIN, "%s %s", n ? " and" : ", where", condition);
    if (query_has(&page->query, &OPTION_EVENT_GROUP))
        events_show_groups(page);
    else
        events_show_singly(page, kinds);
    return true;
}

static void list_kinds(Page *page, EventsState *state)
{
    static const RowSource rows = {children, kind_identity, .open = open_kind};
    static const Column columns[] = {
        {"count", "Count", get_count, .width = 11, .help = "how many such events the trace holds"},
        {"share", "Share", get_share, .width = 6, .drop_rank = 2,
         .help = "Count as a share of all events in the chosen time range and threads"},
        {"provider", "Provider", get_provider, .width = 20, .left = true,
         .help = "the EventSource or runtime provider that wrote them"},
        {"id", "Id", FIELD(CELL_NUMBER, kind_of, id), .width = 5, .drop_rank = 1, .rising = true,
         .help = "the event's number within its provider"},
        {"name", "Event", get_name, .left = true, .help = "the event's name; Enter lists each one"},
    };
    for (size_t i = 0; i < state->trace->event_kinds.count; i++) {
        state->total += state->counts[i];
        if (state->counts[i] && page_keeps(page, state->labels[i]))
            ARRAY_PUSH(state->rows, i);
    }
    page_add_columns(page, columns, COUNT_OF(columns));
    page->rows = &rows;
    page->sort_key = "count";
    page_add_fact(page, "events", cell_count(state->total));
    page_add_fact(page, "kinds", cell_count(state->rows.count));
    lines_add_fact(&page->headline, "Events", "%s; %s listed",
                   show_count((double)state->total).text,
                   show_counted((double)state->rows.count, "kind").text);
}

static bool fill(Page *page, EventsState *state, const Scope *scope, Error *error)
{
    const Trace *trace = state->trace;
    const char *pattern = query_text(&page->query, &OPTION_EVENT);
    static const Option *const of_fields[] = {&OPTION_EVENT_FIELD, &OPTION_EVENT_GROUP,
                                              &OPTION_EVENT_WHERE, NULL};
    pattern = !pattern && query_has_any(&page->query, of_fields) ? "*" : pattern;
    if (!pattern && !query_has_any(&page->query, scope_options)) {
        for (size_t i = 0; i < trace->event_kinds.count; i++)
            state->counts[i] = trace->event_kinds.items[i].count;
        list_kinds(page, state);
        return true;
    }
    bool *wanted = arena_alloc(&page->arena, trace->event_kinds.count);
    size_t kinds = choose_kinds(state, pattern ? pattern : "*", wanted);
    size_t known_threads = trace->threads.count;
    const EventList *events = state->events =
        trace->event_reader->list(trace->event_reader, wanted, error);
    if (!events)
        return false;
    /* Another trace in its place can have as many events, on threads that the scope lacks. */
    if (trace->threads.count != known_threads)
        return error_set(error, "the file changed after it was loaded; reload it");
    if (pattern)
        return list_events(page, state, scope, kinds, error);
    for (size_t i = 0; i < events->count; i++)
        state->counts[events->items[i].kind] += events_in_scope(scope, &events->items[i]);
    list_kinds(page, state);
    return true;
}

static bool has_events(const Input *input)
{
    return input->trace && input->trace->event_reader;
}

static bool build(Page *page, Error *error)
{
    Sides sides;
    Scope scope;
    if (!page_choose_sides(page, has_events,
                           "No input holds events. Open a .nettrace or .etl file.", &sides, error))
        return false;
    if (!sides.subject)
        return true;
    page->spans_processes = true;
    if (!page_resolve_scope(page, sides.subject, false, &scope, error))
        return false;
    const Trace *trace = sides.subject->trace;
    size_t kinds = trace->event_kinds.count;
    EventsState *state = page_new_state(page, sizeof *state, free_state);
    *state = (EventsState){.trace = trace,
                           .labels = arena_alloc(&page->arena, kinds * sizeof(char *)),
                           .counts = arena_alloc(&page->arena, kinds * sizeof(uint64_t))};
    Text scratch = {0};
    for (size_t i = 0; i < kinds; i++) {
        const EventKind *kind = &trace->event_kinds.items[i];
        text_clear(&scratch);
        state->labels[i] = arena_printf(&page->arena, "%s/%s", trace_text(trace, kind->provider),
                                        events_kind_name(trace, kind, &scratch));
    }
    text_free(&scratch);
    page->empty = "No such events.";
    bool ok = fill(page, state, &scope, error) || error_at(error, sides.subject->name);
    scope_free(&scope);
    return ok;
}

static bool list_all(const Page *page, RowId row, Jump *jump, Text *message)
{
    options_forget_order(&jump->query);
    query_set(&jump->query, &OPTION_EVENT, "*");
    return true;
}

static const Option *const options[] = {
    &OPTION_EVENT,  &OPTION_EVENT_FIELD, &OPTION_EVENT_GROUP, &OPTION_EVENT_WHERE,
    &OPTION_FILTER, SCOPE_OPTIONS,       &OPTION_SUBJECT,     NULL};

static const ViewKey keys[] = {
    {MEANS_ALL, KEY_ACTS, .hinted = true, .help = "list the events of every kind together",
     .act = list_all, .drills = true},
    {MEANS_COLUMN, KEY_PROMPTS, &OPTION_EVENT_FIELD, .hinted = true,
     .help = "give a field a column, to sort by"},
    {MEANS_GROUP, KEY_PROMPTS, &OPTION_EVENT_GROUP, .hinted = true,
     .help = "group the events by a field"},
    {0},
};

const View events_view = {
    .command = "events",
    .title = "Events",
    .digit = '7',
    .arguments = "TRACE",
    .purpose = "counts by provider and event; single events with fields and stacks",
    .options = options,
    .keys = keys,
    .lists_events = true,
    .suits = has_events,
    .build = build,
};
