/* Any EventSource's start and stop events mark an interval. */
#include "loaders/clr/decoder.h"

typedef struct {
    Map interval_by_event;
    IdList with_stacks; /* marks whose stacks are still raw */
    Text label;
} MarkEvents;

static void add_method_and_path(Cursor *payload, Text *out)
{
    cursor_utf16(payload, out);
    text_add_char(out, ' ');
    cursor_utf16(payload, out);
}

static void add_address(Cursor *payload, Text *out)
{
    cursor_utf16(payload, out); /* the scheme */
    text_clear(out);
    cursor_utf16(payload, out);
    text_printf(out, ":%u", cursor_u32(payload));
    cursor_utf16(payload, out);
    text_truncate(out, slice_find(text_slice(out), "?"));
}

static void add_first_field(const Field *first, Cursor payload, Text *out)
{
    if (!first || !first->name)
        return;
    text_printf(out, "%s=", first->name);
    if (!fields_find_text(first, payload, first->name, out))
        text_clear(out);
}

static NameId read_label(MarkEvents *events, const RuntimeEvent *event, NameId interval,
                         Cursor *payload)
{
    Names *names = event->trace->names;
    text_clear(&events->label);
    if (slice_is(names_slice(names, interval), SERVED_REQUEST))
        add_method_and_path(payload, &events->label);
    else if (slice_is(names_slice(names, interval), HTTP_CALL))
        add_address(payload, &events->label);
    else
        add_first_field(event->type->fields, *payload, &events->label);
    return names_intern(names, text_slice(&events->label));
}

static NameId interval_of(MarkEvents *events, Trace *trace, const EventType *type)
{
    NameId *interval = map_slot(&events->interval_by_event, map_pair(type->provider, type->name));
    if (*interval == NO_ID)
        *interval = trace_interval_of_event(trace, type->provider, type->name);
    return *interval;
}

static void read_mark(void *state, const RuntimeEvent *event, Cursor *payload)
{
    enum { BENCHMARK_START = 1, BENCHMARK_STOP = 2 };
    if (event->opcode != OPCODE_START && event->opcode != OPCODE_STOP)
        return;
    MarkEvents *events = state;
    Trace *trace = event->trace;
    const EventType *type = event->type;
    Mark mark = {event->time,
                 interval_of(events, trace, type),
                 event->thread,
                 trace_activity(trace, event->activity),
                 .kind = event->opcode == OPCODE_START ? MARK_START : MARK_STOP,
                 .stack = event->stack};
    if (slice_is(names_slice(trace->names, type->provider), "BenchmarkDotNet.EngineEventSource")) {
        Cursor optional = *payload;
        if (type->id > BENCHMARK_STOP)
            mark.operations = cursor_u64(&optional);
        else if (type->id == BENCHMARK_START)
            trace->benchmark = cursor_utf16_name(&optional, trace->names);
    }
    if (mark.kind == MARK_START)
        mark.label = read_label(events, event, mark.name, payload);
    if (mark.stack)
        ARRAY_PUSH(events->with_stacks, (uint32_t)trace->marks.count);
    ARRAY_PUSH(trace->marks, mark);
}

/* Its rows only ask for the stack. */
static void read_nothing(void *state, const RuntimeEvent *event, Cursor *payload)
{
}

static void finish(void *state, const Decoded *decoded)
{
    MarkEvents *events = state;
    Trace *trace = decoded->trace;
    for (size_t i = 0; i < events->with_stacks.count; i++) {
        Mark *mark = &trace->marks.items[events->with_stacks.items[i]];
        mark->stack = stack_resolver_stack(decoded->stacks, mark->stack,
                                           trace->threads.items[mark->thread].process, mark->time);
    }
    map_free(&events->interval_by_event);
    ARRAY_FREE(events->with_stacks);
    text_free(&events->label);
}

static const DecoderRow rows[] = {
    {NULL, ANY_EVENT, .read = read_mark},
    {HOSTING_PROVIDER, 4, .read = read_nothing, .wants_stack = true}, /* a request stops */
    {HTTP_PROVIDER, 1, .read = read_nothing, .wants_stack = true},    /* a call starts */
};

const EventDecoder mark_decoder = {DECODER_ROWS(rows), sizeof(MarkEvents), finish};
