#include "loaders/nettrace/provider_events.h"

#include <strings.h>

static void on_layout(void *context, const EventLayout *layout)
{
    NettraceEvents *events = context;
    const Names *names = events->reader.trace->names;
    Slice name = names_slice(names, layout->name);
    EventType type = {layout->provider, layout->name, layout->event_id, layout->version,
                      layout->fields};
    ARRAY_PUSH(events->uses, (LayoutUse){consumer_route(&events->consumer, names, type),
                                         .opcode = layout->opcode              ? layout->opcode
                                                   : slice_ends(name, "Start") ? OPCODE_START
                                                   : slice_ends(name, "Stop")  ? OPCODE_STOP
                                                                               : 0});
    Slice provider = names_slice(names, layout->provider);
    if (events->needs.is_narrow && !events->needs.activities &&
        (slice_is(provider, HOSTING_PROVIDER) || slice_is(provider, HTTP_PROVIDER)))
        ARRAY_LAST(events->uses).route.count = 0;
    if (!ARRAY_LAST(events->uses).route.count)
        nettrace_reader_only_count(&events->reader, (uint32_t)events->uses.count - 1);
}

static bool is_unwanted(const EventNeeds *needs, const char *measure)
{
    return needs->is_narrow && measure &&
           (!needs->measure || strcasecmp(needs->measure, measure) != 0);
}

static void on_event(void *context, const NettraceEvent *event)
{
    NettraceEvents *events = context;
    Trace *trace = events->reader.trace;
    LayoutUse *use = &events->uses.items[event->layout];
    use->count++;
    trace->event_count++;
    trace->duration = MAX(trace->duration, event->time);
    if (!use->route.count)
        return;
    RuntimeEvent header = {trace,
                           &use->route.type,
                           event->time,
                           trace->threads.items[event->thread].process,
                           event->thread,
                           use->route.wants_stack ? nettrace_reader_stack(&events->reader, event)
                                                  : 0,
                           event->opcode ? event->opcode : use->opcode,
                           (uint8_t)trace->pointer_size,
                           event->activity,
                           event->related};
    if (events->needs.is_narrow && !events->needs.activities)
        header.activity = header.related = NULL;
    uint64_t damaged = events->consumer.damaged_events;
    consumer_read(&events->consumer, &use->route, &header,
                  cursor_on(event->payload, event->payload_size));
    if (is_unwanted(&events->needs, use->route.sole_measure) &&
        damaged == events->consumer.damaged_events) {
        use->route.count = 0;
        nettrace_reader_only_count(&events->reader, event->layout);
    }
}

static void count_events(void *context, uint32_t layout, uint32_t count, int64_t latest)
{
    NettraceEvents *events = context;
    Trace *trace = events->reader.trace;
    events->uses.items[layout].count += count;
    trace->event_count += count;
    trace->duration = MAX(trace->duration, latest);
}

void nettrace_events_init(NettraceEvents *events, Trace *trace)
{
    nettrace_reader_init(&events->reader, trace,
                         (NettraceSink){on_layout, on_event, events, count_events});
}

void nettrace_events_free(NettraceEvents *events)
{
    nettrace_reader_free(&events->reader);
    consumer_free(&events->consumer);
    ARRAY_FREE(events->uses);
}
