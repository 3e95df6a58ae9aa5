/* A row for each value of a field. */
#include <math.h>
#include <string.h>

#include "model/core/work.h"
#include "views/events/state.h"

static const EventGroup *group_of(const Page *page, RowId row)
{
    return &events_state(page)->groups.items[row];
}

static void children(const Page *page, RowId parent, RowIds *out)
{
    for (size_t i = 0; i < events_state(page)->groups.count; i++)
        ARRAY_PUSH(*out, i);
}

static const char *identity(const Page *page, RowId row, Text *scratch)
{
    return group_of(page, row)->name;
}

static bool open_group(const Page *page, RowId row, Jump *jump)
{
    Text condition = {0};
    text_printf(&condition, "%s=%s", query_text(&page->query, &OPTION_EVENT_GROUP),
                group_of(page, row)->name);
    options_forget_order(&jump->query);
    query_unset(&jump->query, &OPTION_EVENT_GROUP);
    query_set(&jump->query, &OPTION_EVENT_WHERE, text_str(&condition));
    text_free(&condition);
    return true;
}

static Cell get_share(const Page *page, RowId row, Text *scratch)
{
    return cell_share((double)group_of(page, row)->count, (double)events_state(page)->rows.count);
}

static Cell get_sum(const Page *page, RowId row, size_t nth, Text *scratch)
{
    return cell_of(CELL_COUNT, group_of(page, row)->sums[nth]);
}

static EventGroup *find_group(Page *page, Names *values, const Event *event, Arena *arena)
{
    EventsState *state = page->state;
    EventField field;
    bool found =
        events_value_of(state, event, query_text(&page->query, &OPTION_EVENT_GROUP), arena, &field);
    const char *name = !found ? NO_VALUE : field.meaning ? field.meaning : field.value;
    /* With its final zero, an empty text gets an id too. */
    size_t index = names_intern(values, (Slice){name, strlen(name) + 1}) - 1;
    if (index == state->groups.count) {
        double *sums = arena_alloc(&page->arena, state->chosen.count * sizeof *sums);
        for (size_t i = 0; i < state->chosen.count; i++)
            sums[i] = NAN;
        ARRAY_PUSH(state->groups, (EventGroup){arena_strdup(&page->arena, name), 0, event->time,
                                               event->time, sums});
    }
    return &state->groups.items[index];
}

static void add_up(Page *page)
{
    const EventsState *state = page->state;
    Names *values = names_new();
    for (size_t i = 0; i < state->rows.count && work_is_kept(i, state->rows.count); i++) {
        Arena arena = {0};
        const Event *event = &state->events->items[state->rows.items[i]];
        EventGroup *group = find_group(page, values, event, &arena);
        group->count++;
        group->first = MIN(group->first, event->time);
        group->last = MAX(group->last, event->time);
        for (size_t n = 0; n < state->chosen.count; n++) {
            EventField field;
            if (events_value_of(state, event, state->chosen.items[n], &arena, &field) &&
                field.kind == EVENT_VALUE_NUMBER)
                group->sums[n] = field.number + (isnan(group->sums[n]) ? 0 : group->sums[n]);
        }
        arena_free(&arena);
    }
    names_free(values);
}

FIELDS_OF(group_of)

void events_show_groups(Page *page)
{
    static const RowSource rows = {children, identity, .open = open_group};
    static const Column columns[] = {
        {"count", "Count", FIELD(CELL_COUNT, group_of, count), .width = 11,
         .help = "how many events have this value"},
        {"share", "Share", get_share, .width = 6, .drop_rank = 1,
         .help = "Count as a share of the listed events"},
        {"first_ms", "First", TIME_FIELD(group_of, first), .width = 7, .drop_rank = 2,
         .rising = true, .help = "when the first came, from the start of the trace"},
        {"last_ms", "Last", TIME_FIELD(group_of, last), .width = 7, .drop_rank = 3, .rising = true,
         .help = "when the last came"},
    };
    const EventsState *state = page->state;
    add_up(page);
    page_add_columns(page, columns, COUNT_OF(columns));
    for (size_t i = 0; i < state->chosen.count; i++) {
        const char *name = state->chosen.items[i];
        bool is_taken = events_is_group_column(name);
        page_add_columns(page,
                         &(Column){is_taken ? arena_printf(&page->arena, "field.%s", name) : name,
                                   name, .get_nth = get_sum, .nth = i, .width = 14,
                                   .help = "the sum of this field over the row's events"},
                         1);
    }
    page_add_columns(page,
                     &(Column){"name", query_text(&page->query, &OPTION_EVENT_GROUP),
                               TEXT_FIELD(group_of, name),
                               .help = "the value that the events are grouped by"},
                     1);
    page->rows = &rows;
    page->sort_key = "count";
    page_add_fact(page, "groups", cell_count(state->groups.count));
}

bool events_is_group_column(const char *key)
{
    static const char *const keys[] = {"count", "share", "first_ms", "last_ms", "name"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i], key) == 0)
            return true;
    return false;
}
