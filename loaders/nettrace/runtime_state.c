#include "loaders/nettrace/runtime_state.h"

StateEvents state_events_for(Trace *trace)
{
    return (StateEvents){.counters.trace = trace, .heap.trace = trace};
}

StateKind state_kind_of(const Names *names, const EventLayout *layout)
{
    Slice provider = names_slice(names, layout->provider);
    if (heap_events_wanted(runtime_provider_named(provider.data), layout->event_id))
        return STATE_HEAP;
    return layout->fields && counter_events_wanted(provider, names_slice(names, layout->name))
               ? STATE_COUNTERS
               : STATE_NONE;
}

bool state_events_add(StateEvents *events, StateKind kind, const NettraceReader *reader,
                      const NettraceEvent *event)
{
    const EventLayout *layout = &reader->layouts.items[event->layout];
    uint32_t process = reader->trace->threads.items[event->thread].process;
    Cursor payload = cursor_on(event->payload, event->payload_size);
    if (kind == STATE_HEAP) {
        RuntimeEventHeader header = {PROVIDER_RUNTIME, layout->event_id, process,
                                     .time = event->time};
        return heap_events_add(&events->heap, &header, payload);
    }
    Arena arena = {0};
    EventFields fields = {0};
    fields_decode(layout->fields, payload, reader->trace->pointer_size, &arena, &fields);
    bool whole = counter_events_add(&events->counters, layout->provider, layout->name, process,
                                    event->time, &fields);
    ARRAY_FREE(fields);
    arena_free(&arena);
    return whole;
}

void state_events_finish(StateEvents *events, const NettraceReader *reader)
{
    counter_events_finish(&events->counters);
    heap_events_finish(&events->heap, reader->lost_events || reader->lost_at_start);
}
