/* Which events a list shows. */
#include <stdatomic.h>

#include "model/core/pattern.h"
#include "model/core/threads.h"
#include "model/core/work.h"
#include "views/events/state.h"

enum { EVENTS_AT_ONCE = 8192, REMEMBERED_PAYLOADS = 1 << 14 };

typedef struct {
    const EventsState *state;
    const char *pattern;
    bool *by_label; /* by kind: it matches whatever its fields are */
    bool *kept;     /* by event */
    atomic_size_t next;
} EventFilter;

/* What one thread needs for it. */
typedef struct {
    PayloadWindow window;
    EventFields fields;
    Arena arena;
    Text line;
    /* Most payloads come many times. Each entry is a hash, with the answer in its lowest bit. */
    uint64_t answers[REMEMBERED_PAYLOADS];
} FilterRun;

/* An enumerated value is found by its name and by its number. */
static bool fields_match(const EventFilter *filter, FilterRun *run, const Event *event)
{
    bool has_enums = false;
    bool matches = false;
    for (size_t i = 0; i < run->fields.count; i++)
        has_enums |= run->fields.items[i].meaning != NULL;
    for (int names_enums = 0; !matches && names_enums <= has_enums; names_enums++) {
        text_clear(&run->line);
        text_add(&run->line, filter->state->labels[event->kind]);
        events_add_fields(&run->fields, names_enums, &run->line);
        matches = pattern_matches(filter->pattern, slice_of(text_str(&run->line)));
    }
    run->fields.count = 0;
    arena_empty(&run->arena);
    return matches;
}

static bool event_matches(const EventFilter *filter, FilterRun *run, const Event *event)
{
    EventReader *reader = filter->state->trace->event_reader;
    if (!reader->payload) {
        reader->fields(reader, event, &run->arena, &run->fields);
        return fields_match(filter, run, event);
    }
    Slice payload = reader->payload(reader, event, &run->window);
    uint64_t hash = map_hash_bytes(payload.data, payload.len, event->layout) | 2;
    uint64_t *answer = &run->answers[(hash >> 2) % REMEMBERED_PAYLOADS];
    if (*answer >> 1 != hash >> 1) {
        reader->decode(reader, event, payload, &run->arena, &run->fields);
        *answer = hash >> 1 << 1 | fields_match(filter, run, event);
    }
    return *answer & 1;
}

static void *run_filter(void *context)
{
    EventFilter *filter = context;
    const EventList *events = filter->state->events;
    FilterRun *run = xcalloc(1, sizeof *run);
    for (size_t from = 0;
         (from = atomic_fetch_add(&filter->next, EVENTS_AT_ONCE)) < events->count &&
         work_is_kept(from, events->count);) {
        for (size_t i = from; i < MIN(from + EVENTS_AT_ONCE, events->count); i++) {
            const Event *event = &events->items[i];
            filter->kept[i] = filter->kept[i] &&
                              (filter->by_label[event->kind] || event_matches(filter, run, event));
        }
    }
    text_free(&run->window.bytes);
    ARRAY_FREE(run->fields);
    arena_free(&run->arena);
    text_free(&run->line);
    free(run);
    return NULL;
}

static void apply_filter(Page *page, const char *pattern, bool *kept)
{
    const EventsState *state = page->state;
    size_t kinds = state->trace->event_kinds.count;
    EventFilter filter = {state, pattern, .by_label = arena_alloc(&page->arena, kinds)};
    filter.kept = kept;
    for (size_t kind = 0; kind < kinds; kind++)
        filter.by_label[kind] = pattern_matches(pattern, slice_of(state->labels[kind]));
    if (state->trace->event_reader->payload && state->events->count > EVENTS_AT_ONCE)
        threads_run(run_filter, &filter);
    else
        run_filter(&filter);
}

static bool matches_where(const EventsState *state, const Event *event, const char *condition)
{
    Arena arena = {0};
    Slice wanted = slice_of(condition);
    Slice name = slice_take_until(&wanted, "=");
    EventField field;
    bool matches =
        events_value_of(state, event, arena_copy(&arena, name.data, name.len), &arena, &field)
            ? slice_is(wanted, field.value) ||
                  (field.meaning && slice_equal_in_any_case(wanted, slice_of(field.meaning)))
            : slice_is(wanted, NO_VALUE);
    arena_free(&arena);
    return matches;
}

void events_choose(Page *page, const Scope *scope)
{
    EventsState *state = page->state;
    const Event *events = state->events->items;
    size_t count = state->events->count;
    bool *kept = xcalloc(count, sizeof *kept);
    for (size_t i = 0; i < count && work_is_kept(i, count); i++)
        kept[i] = events_in_scope(scope, &events[i]);
    const char *text = query_text(&page->query, &OPTION_FILTER);
    if (text)
        apply_filter(page, text, kept);
    for (size_t n = 0; (text = query_nth(&page->query, &OPTION_EVENT_WHERE, n)); n++)
        for (size_t i = 0; i < count && work_is_kept(i, count); i++)
            kept[i] = kept[i] && matches_where(state, &events[i], text);
    for (size_t i = 0; i < count && work_is_kept(i, count); i++)
        if (kept[i])
            ARRAY_PUSH(state->rows, (RowId)i);
    free(kept);
}
