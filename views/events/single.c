/* A row for each event. */
#include <string.h>

#include "model/core/number.h"
#include "model/core/work.h"
#include "model/native/frames.h"
#include "views/events/state.h"

static void children(const Page *page, RowId parent, RowIds *out)
{
    const EventsState *state = page->state;
    for (size_t i = 0; i < state->rows.count; i++)
        ARRAY_PUSH(*out, state->rows.items[i]);
}

static const Event *event_of(const Page *page, RowId row)
{
    return &events_state(page)->events->items[row];
}

static const EventKind *kind_of(const Page *page, RowId row)
{
    return &events_state(page)->trace->event_kinds.items[event_of(page, row)->kind];
}

static Cell get_name(const Page *page, RowId row, Text *scratch)
{
    return cell_text(events_kind_name(events_state(page)->trace, kind_of(page, row), scratch));
}

static Cell get_provider(const Page *page, RowId row, Text *scratch)
{
    return events_provider_cell(events_state(page)->trace, kind_of(page, row));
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
    return cell_of(
        CELL_NUMBER,
        (double)events_state(page)->trace->threads.items[event_of(page, row)->thread].tid);
}

static Cell get_pid(const Page *page, RowId row, Text *scratch)
{
    const Trace *trace = events_state(page)->trace;
    uint32_t process = trace->threads.items[event_of(page, row)->thread].process;
    return cell_of(CELL_NUMBER, (double)trace->processes.items[process].pid);
}

static Cell get_activity(const Page *page, RowId row, Text *scratch)
{
    NameId activity = event_of(page, row)->activity;
    if (!activity)
        return BLANK_CELL;
    event_describe_activity(
        (const uint8_t *)names_text(events_state(page)->trace->activities, activity), scratch);
    return cell_text(text_str(scratch));
}

static Cell get_chosen(const Page *page, RowId row, size_t nth, Text *scratch)
{
    Arena arena = {0};
    EventField field;
    Cell cell = BLANK_CELL;
    if (events_value_of(events_state(page), event_of(page, row),
                        events_state(page)->chosen.items[nth], &arena, &field)) {
        text_add(scratch, field.meaning ? field.meaning : field.value);
        cell = field.kind == EVENT_VALUE_FLAG     ? cell_flag(field.number != 0)
               : field.kind == EVENT_VALUE_NUMBER ? cell_of(CELL_NUMBER, field.number)
                                                  : cell_text(text_str(scratch));
        cell.shown = text_str(scratch);
    }
    arena_free(&arena);
    return cell;
}

static void values(const Page *page, RowId row, Arena *arena, EventFields *out)
{
    EventReader *reader = events_state(page)->trace->event_reader;
    reader->fields(reader, event_of(page, row), arena, out);
}

static void add_fields(const Page *page, RowId row, bool names_enums, Text *out)
{
    Arena arena = {0};
    EventFields fields = {0};
    values(page, row, &arena, &fields);
    events_add_fields(&fields, names_enums, out);
    ARRAY_FREE(fields);
    arena_free(&arena);
}

static Cell get_fields(const Page *page, RowId row, size_t names_enums, Text *scratch)
{
    add_fields(page, row, names_enums, scratch);
    return cell_text(text_str(scratch));
}

static const char *event_identity(const Page *page, RowId row, Text *scratch)
{
    text_add(scratch, events_state(page)->labels[event_of(page, row)->kind]);
    add_fields(page, row, true, scratch);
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
    const Trace *trace = events_state(page)->trace;
    const Event *event = event_of(page, row);
    lines_add(out, TONE_STRONG, "%s at %.3f ms on thread %llu",
              events_state(page)->labels[event->kind], (double)event->time / NS_PER_MS,
              (unsigned long long)trace->threads.items[event->thread].tid);
    EventFields fields = {0};
    trace->event_reader->fields(trace->event_reader, event, &out->arena, &fields);
    for (size_t i = 0; i < fields.count; i++) {
        lines_add(out, TONE_PLAIN, "%-20s %s", fields.items[i].name, fields.items[i].value);
        if (fields.items[i].meaning)
            lines_extend(out, TONE_PLAIN, " (%s)", fields.items[i].meaning);
    }
    ARRAY_FREE(fields);
    Text activity = {0};
    if (get_activity(page, row, &activity).text)
        lines_add(out, TONE_PLAIN, "%-20s %s", "Activity", text_str(&activity));
    text_free(&activity);
    describe_stack(trace, event, out);
}

/* Its kind decides how it is aligned and which way it sorts. */
static Column column_of_field(Page *page, size_t nth)
{
    const EventsState *state = events_state(page);
    const char *name = state->chosen.items[nth];
    EventField field = {0};
    for (size_t i = 0; i < state->rows.count && work_is_kept(i, state->rows.count); i++) {
        Arena arena = {0};
        bool found =
            events_value_of(state, event_of(page, state->rows.items[i]), name, &arena, &field);
        arena_free(&arena);
        if (found)
            break;
    }
    bool is_text = field.kind != EVENT_VALUE_NUMBER || field.meaning;
    return (Column){events_is_column(name) ? arena_printf(&page->arena, "field.%s", name) : name,
                    name,
                    .get_nth = get_chosen,
                    .help = "this field of the event's payload",
                    .nth = nth,
                    .width = is_text ? 20 : (int)MIN(MAX(strlen(name), 10U), 20U),
                    .left = is_text};
}

bool events_is_column(const char *key)
{
    static const char *const keys[] = {"time_ms", "time",  "pid",    "thread",       "provider",
                                       "id",      "name",  "fields", "shown_fields", "activity",
                                       "values",  "enums", "detail"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i], key) == 0)
            return true;
    return false;
}

FIELDS_OF(kind_of)

void events_show_singly(Page *page, size_t kinds)
{
    static const RowSource rows = {children, event_identity, .detail = event_detail,
                                   .values = values};
    const EventsState *state = events_state(page);
    bool has_activities = false;
    for (size_t i = 0; !has_activities && i < state->rows.count; i++)
        has_activities = event_of(page, state->rows.items[i])->activity;
    const Column columns[] = {
        {"time_ms", "Time, ms", get_time, .audience = FOR_SCRIPTS, .rising = true},
        {"time", "Time, ms", get_shown_time, .width = 10, .audience = FOR_PEOPLE, .rising = true,
         .help = "when it was written, from the start of the trace"},
        {"pid", "Process", get_pid, .width = 7, .drop_rank = 1,
         .help = "the id of the process that wrote it",
         .audience = state->trace->of_whole_machine ? FOR_ALL : FOR_SCRIPTS},
        {"thread", "Thread", get_thread, .width = 7, .drop_rank = 1,
         .help = "the id of the thread that wrote it"},
        {"provider", "Provider", get_provider, .audience = FOR_SCRIPTS, .left = true},
        {"id", "Id", FIELD(CELL_NUMBER, kind_of, id), .audience = FOR_SCRIPTS},
        {"name", "Event", get_name, .width = 24, .help = "the event's name",
         .audience = kinds > 1 ? FOR_ALL : FOR_SCRIPTS, .left = true},
        {"fields", .get_nth = get_fields, .nth = false, .left = true},
        {"activity", "Activity", get_activity, .width = 10, .drop_rank = 2,
         .audience = has_activities ? FOR_ALL : FOR_SCRIPTS, .left = true,
         .help = "the path of its start-stop activity; a child's path extends its parent's"},
    };
    page_add_columns(page, columns, COUNT_OF(columns));
    for (size_t i = 0; i < state->chosen.count; i++) {
        Column column = column_of_field(page, i);
        page_add_columns(page, &column, 1);
    }
    page_add_columns(page,
                     &(Column){"shown_fields", "Fields", .get_nth = get_fields, .nth = true,
                               .help = "its payload; the detail has all of it, and the stack",
                               .audience = FOR_PEOPLE, .left = true},
                     1);
    page->rows = &rows;
    page->sort_key = "time_ms";
}
