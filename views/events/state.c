#include "views/events/state.h"

#include <string.h>

const Option OPTION_EVENT = {"event", VALUE_TEXT, "PAT",
                             "list single events, by Provider/Name or Provider/ID", .drills = true};
const Option OPTION_EVENT_FIELD = {"field", VALUE_TEXT, "FIELD",
                                   "give this field a column; groups add it up", .repeats = true};
const Option OPTION_EVENT_GROUP = {"group", VALUE_TEXT, "FIELD",
                                   .help = "count the events by a field, or by activity or thread"};
const Option OPTION_EVENT_WHERE = {"where",         VALUE_TEXT,
                                   "FIELD=VALUE",   "keep the events whose field has this value",
                                   .repeats = true, .drills = true};

const char *events_kind_name(const Trace *trace, const EventKind *kind, Text *scratch)
{
    if (kind->name)
        return trace_text(trace, kind->name);
    text_printf(scratch, "Event(%u)", kind->id);
    return text_str(scratch);
}

Cell events_provider_cell(const Trace *trace, const EventKind *kind)
{
    Cell cell = cell_text(trace_text(trace, kind->provider));
    const char *dash = cell.text ? strrchr(cell.text, '-') : NULL;
    cell.brief = dash ? dash + 1 : NULL;
    return cell;
}

static void add_header_value(const Trace *trace, const Event *event, const char *name, Text *out)
{
    const Thread *thread = &trace->threads.items[event->thread];
    const EventKind *kind = &trace->event_kinds.items[event->kind];
    if (strcmp(name, "activity") == 0 && event->activity)
        event_describe_activity((const uint8_t *)names_text(trace->activities, event->activity),
                                out);
    else if (strcmp(name, "thread") == 0)
        text_printf(out, "%llu", (unsigned long long)thread->tid);
    else if (strcmp(name, "pid") == 0)
        text_printf(out, "%llu", (unsigned long long)trace->processes.items[thread->process].pid);
    else if (strcmp(name, "provider") == 0)
        text_add(out, trace_text(trace, kind->provider));
    else if (strcmp(name, "name") == 0 && kind->name)
        text_add(out, trace_text(trace, kind->name));
    else if (strcmp(name, "name") == 0)
        events_kind_name(trace, kind, out);
}

bool events_value_of(const EventsState *state, const Event *event, const char *name, Arena *arena,
                     EventField *out)
{
    EventFields fields = {0};
    Text text = {0};
    state->trace->event_reader->fields(state->trace->event_reader, event, arena, &fields);
    const EventField *field = event_field_named(&fields, name);
    if (!field)
        add_header_value(state->trace, event, name, &text);
    *out = field ? *field : (EventField){name, .value = arena_strdup(arena, text_str(&text))};
    bool found = field || text.len;
    text_free(&text);
    ARRAY_FREE(fields);
    return found;
}

void events_add_fields(const EventFields *fields, bool names_enums, Text *out)
{
    /* Addresses and ids come first in most payloads, and tell a reader least. */
    for (int opaque = 0; opaque < 2; opaque++) {
        for (size_t i = 0; i < fields->count; i++) {
            const EventField *field = &fields->items[i];
            const char *text = names_enums && field->meaning ? field->meaning : field->value;
            Slice name = slice_of(field->name);
            if (((text[0] == '0' && text[1] == 'x') || slice_ends(name, "ID")) != opaque)
                continue;
            size_t len = strlen(text);
            char *end = text_room(out, name.len + len + 2);
            if (out->len)
                *end++ = ' ';
            memcpy(end, name.data, name.len);
            end[name.len] = '=';
            memcpy(end + name.len + 1, text, len + 1);
            out->len = (size_t)(end - out->data) + name.len + 1 + len;
        }
    }
}
