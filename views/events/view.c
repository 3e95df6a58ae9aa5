/* Counts by provider and event, which open into the single events. */
#include "views/events/view.h"

#include <string.h>
#include <strings.h>

#include "model/core/number.h"
#include "model/core/pattern.h"
#include "model/native/frames.h"
#include "views/page/page_inputs.h"

static const Option event_option = {"event", VALUE_TEXT, "PAT",
                                    "list single events, by Provider/Name or Provider/ID",
                                    .drills = true};

typedef struct {
    const Trace *trace;
    const char **labels; /* Provider/Name, by kind */
    uint64_t *counts;    /* within the scope, by kind */
    uint64_t total;
    const EventList *events;
    RowIds rows; /* kinds, or events */
} EventsState;

static void free_state(void *pointer)
{
    ARRAY_FREE(((EventsState *)pointer)->rows);
}

static const EventsState *state_of(const Page *page)
{
    return page->state;
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    const EventsState *state = page->state;
    for (size_t i = 0; i < state->rows.count; i++)
        ARRAY_PUSH(*out, state->rows.items[i]);
}

static const Event *event_of(const Page *page, RowId row)
{
    return &state_of(page)->events->items[row];
}

static const EventKind *kind_of(const Page *page, RowId row)
{
    return &state_of(page)
                ->trace->event_kinds
                .items[state_of(page)->events ? event_of(page, row)->kind : row];
}

static const char *short_name(const Trace *trace, const EventKind *kind, Text *scratch)
{
    if (kind->name)
        return trace_text(trace, kind->name);
    text_printf(scratch, "Event(%u)", kind->id);
    return text_str(scratch);
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return cell_text(short_name(state_of(page)->trace, kind_of(page, row), scratch));
}

static Cell get_provider(const Page *page, RowId row, Text *scratch)
{
    Cell cell = cell_text(trace_text(state_of(page)->trace, kind_of(page, row)->provider));
    const char *dash = cell.text ? strrchr(cell.text, '-') : NULL;
    cell.brief = dash ? dash + 1 : NULL;
    return cell;
}

static Cell get_count(const Page *page, RowId row, Text *scratch)
{
    return cell_count(state_of(page)->counts[row]);
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share((double)state_of(page)->counts[row], (double)state_of(page)->total);
}

static const char *kind_identity(const Page *page, RowId row, Text *scratch)
{
    return state_of(page)->labels[row];
}

static bool open_kind(const Page *page, RowId row, Jump *jump)
{
    query_unset(&jump->query, &OPTION_FILTER);
    options_forget_order(&jump->query);
    query_set(&jump->query, &event_option, state_of(page)->labels[row]);
    return true;
}

static Cell get_time(const Page *page, RowId row, Text *scratch)
{
    return cell_time(event_of(page, row)->time);
}

/* Sorting asks for every row's time, so only this column pays for the text. */
static Cell get_shown_time(const Page *page, RowId row, Text *scratch)
{
    Cell cell = get_time(page, row, scratch);
    return cell_shown_as(cell, scratch, "%.3f", cell.number);
}

static Cell get_thread(const Page *page, RowId row, Text *scratch)
{
    return cell_of(CELL_NUMBER,
                   (double)state_of(page)->trace->threads.items[event_of(page, row)->thread].tid);
}

static Cell get_pid(const Page *page, RowId row, Text *scratch)
{
    const Trace *trace = state_of(page)->trace;
    uint32_t process = trace->threads.items[event_of(page, row)->thread].process;
    return cell_of(CELL_NUMBER, (double)trace->processes.items[process].pid);
}

static void add_fields(const Page *page, RowId row, Text *out)
{
    EventReader *reader = state_of(page)->trace->event_reader;
    Arena arena = {0};
    EventFields fields = {0};
    reader->fields(reader, event_of(page, row), &arena, &fields);
    /* Addresses and ids come first in most payloads, and tell a reader least. */
    for (int opaque = 0; opaque < 2; opaque++) {
        for (size_t i = 0; i < fields.count; i++) {
            const EventField *field = &fields.items[i];
            if ((slice_starts(slice_of(field->value), "0x") ||
                 slice_ends(slice_of(field->name), "ID")) != opaque)
                continue;
            text_separate(out, " ");
            text_add(out, field->name);
            text_add_char(out, '=');
            text_add(out, field->value);
        }
    }
    ARRAY_FREE(fields);
    arena_free(&arena);
}

static Cell get_fields(const Page *page, RowId row, Text *scratch)
{
    add_fields(page, row, scratch);
    return cell_text(text_str(scratch));
}

static const char *event_identity(const Page *page, RowId row, Text *scratch)
{
    text_add(scratch, state_of(page)->labels[event_of(page, row)->kind]);
    add_fields(page, row, scratch);
    return text_str(scratch);
}

static void describe_stack(const Trace *trace, const Event *event, Lines *out)
{
    EventFrames frames = {0};
    trace->event_reader->stack(trace->event_reader, event, &frames);
    lines_add(out, TONE_STRONG, frames.count ? "Stack, innermost first" : "No stack");
    for (size_t i = 0; i < frames.count; i++) {
        const EventFrame *frame = &frames.items[i];
        const Method *method =
            frame->version == NO_ID ? NULL : trace_method_of(trace, frame->version);
        const char *name =
            method && method->kind != METHOD_UNRESOLVED ? trace_text(trace, method->name) : NULL;
        if (!name && frame->image != NO_ID)
            name = native_name_at(trace, frame->image, frame->address - (i > 0));
        if (name)
            lines_add(out, TONE_PLAIN, "  %s", name);
        else
            lines_add(out, TONE_DOUBT, "  0x%llx %s", (unsigned long long)frame->address,
                      method ? trace_text(trace, method->name) : "[unresolved]");
    }
    ARRAY_FREE(frames);
}

static void event_detail(const Page *page, RowId row, Lines *out)
{
    const Trace *trace = state_of(page)->trace;
    const Event *event = event_of(page, row);
    lines_add(out, TONE_STRONG, "%s at %.3f ms on thread %llu", state_of(page)->labels[event->kind],
              (double)event->time / NS_PER_MS,
              (unsigned long long)trace->threads.items[event->thread].tid);
    EventFields fields = {0};
    trace->event_reader->fields(trace->event_reader, event, &out->arena, &fields);
    for (size_t i = 0; i < fields.count; i++)
        lines_add(out, TONE_PLAIN, "%-20s %s", fields.items[i].name, fields.items[i].value);
    ARRAY_FREE(fields);
    describe_stack(trace, event, out);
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

static bool in_scope(const Scope *scope, const Event *event)
{
    return scope->threads[event->thread] && scope_has_time(scope, event->time);
}

FIELDS_OF(kind_of)

static void list_events(Page *page, EventsState *state, const Scope *scope, size_t kinds)
{
    static const RowSource rows = {children, event_identity, .detail = event_detail};
    const Column columns[] = {
        {"time_ms", "Time, ms", get_time, .audience = FOR_SCRIPTS, .rising = true},
        {"time", "Time, ms", get_shown_time, .width = 10, .audience = FOR_PEOPLE, .rising = true},
        {"pid", "Process", get_pid, .width = 7, .drop_rank = 1,
         .audience = state->trace->of_whole_machine ? FOR_ALL : FOR_SCRIPTS},
        {"thread", "Thread", get_thread, .width = 7, .drop_rank = 1},
        {"provider", "Provider", get_provider, .audience = FOR_SCRIPTS, .left = true},
        {"id", "Id", FIELD(CELL_NUMBER, kind_of, id), .audience = FOR_SCRIPTS},
        {"name", "Event", get_name, .width = 24, .audience = kinds > 1 ? FOR_ALL : FOR_SCRIPTS,
         .left = true},
        {"fields", "Fields", get_fields, .left = true},
    };
    page->rows = &rows;
    for (size_t i = 0; i < state->events->count; i++)
        if (in_scope(scope, &state->events->items[i]) && page_keeps_row(page, i))
            ARRAY_PUSH(state->rows, i);
    page_add_columns(page, columns, COUNT_OF(columns));
    page->sort_key = "time_ms";
    page_add_fact(page, "events", cell_count(state->rows.count));
    lines_add_fact(&page->headline, "Events", "%s of the trace's %s",
                   show_count((double)state->rows.count).text,
                   show_count((double)state->trace->event_count).text);
}

static void list_kinds(Page *page, EventsState *state)
{
    static const RowSource rows = {children, kind_identity, .open = open_kind};
    static const Column columns[] = {
        {"count", "Count", get_count, .width = 11},
        {"share", "Share", get_share, .width = 6, .drop_rank = 2, .help = "of all events in scope"},
        {"provider", "Provider", get_provider, .width = 20, .left = true},
        {"id", "Id", FIELD(CELL_NUMBER, kind_of, id), .width = 5, .drop_rank = 1, .rising = true},
        {"name", "Event", get_name, .left = true},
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
    const char *pattern = query_text(&page->query, &event_option);
    if (!pattern && !query_has_any(&page->query, scope_options)) {
        for (size_t i = 0; i < trace->event_kinds.count; i++)
            state->counts[i] = trace->event_kinds.items[i].count;
        list_kinds(page, state);
        return true;
    }
    bool *wanted = arena_alloc(&page->arena, trace->event_kinds.count);
    size_t kinds = choose_kinds(state, pattern ? pattern : "*", wanted);
    const EventList *events = trace->event_reader->list(trace->event_reader, wanted, error);
    if (!events)
        return false;
    if (pattern) {
        state->events = events;
        list_events(page, state, scope, kinds);
        return true;
    }
    for (size_t i = 0; i < events->count; i++)
        state->counts[events->items[i].kind] += in_scope(scope, &events->items[i]);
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
                                        short_name(trace, kind, &scratch));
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
    query_set(&jump->query, &event_option, "*");
    return true;
}

static const Option *const options[] = {&event_option, &OPTION_FILTER, SCOPE_OPTIONS,
                                        &OPTION_SUBJECT, NULL};

static const ViewKey keys[] = {
    {'a', KEY_ACTS, .hint = "all", .help = "list the events of every kind together",
     .act = list_all, .drills = true},
    {0},
};

const View events_view = {
    .command = "events",
    .title = "Events",
    .brief_title = "Evt",
    .digit = '7',
    .arguments = "TRACE",
    .purpose = "counts by provider and event; single events with fields and stacks",
    .options = options,
    .keys = keys,
    .lists_events = true,
    .build = build,
};
