#include "loaders/etl/provider_events.h"

/* Windows' own components log thousands of activities, which are no intervals of the program. */
static bool is_of_windows(Slice provider)
{
    return slice_starts(provider, "Microsoft.Windows.") ||
           slice_starts(provider, "Microsoft-Windows-");
}

static EventRoute find_route(ProviderEvents *events, uint32_t index, const EtlRecord *record)
{
    const Names *names = events->catalog->trace->names;
    const Layout *layout = &events->catalog->layouts.items[index];
    EventType type = catalog_type_of(events->catalog, layout, record);
    bool is_wanted =
        layout->is_of_runtime || (type.name && !is_of_windows(names_slice(names, type.provider)));
    return is_wanted ? consumer_route(&events->consumer, names, type) : (EventRoute){.type = type};
}

static const EventRoute *route_of(ProviderEvents *events, uint32_t layout, const EtlRecord *record)
{
    uint32_t *route = map_slot(&events->route_by_layout, layout);
    if (*route == NO_ID) {
        *route = (uint32_t)events->routes.count;
        ARRAY_PUSH(events->routes, find_route(events, layout, record));
    }
    return &events->routes.items[*route];
}

static const uint8_t *copy_of(ProviderEvents *events, const uint8_t *bytes, size_t size)
{
    return bytes ? (const uint8_t *)arena_copy(&events->copies, bytes, size) : NULL;
}

void provider_events_read(ProviderEvents *events, const EtlEvent *event, uint32_t layout,
                          uint32_t thread)
{
    const EtlRecord *record = &event->record;
    const EventRoute *route = route_of(events, layout, record);
    bool is_of_runtime = events->catalog->layouts.items[layout].is_of_runtime;
    bool is_early = !is_of_runtime && !route->type.name;
    uint32_t owner = route->wants_stack || is_early ? (uint32_t)events->join.owners.count : NO_ID;
    if (owner != NO_ID)
        stack_join_add_owner(&events->join, event, record->tid, 0);
    if (is_of_runtime)
        stack_join_follow_runtime(&events->join, record, owner);
    if (!route->count && !is_early)
        return;
    Trace *trace = events->catalog->trace;
    Cursor related = record_item(record, ITEM_RELATED_ACTIVITY);
    RuntimeEvent header = {trace,
                           &route->type,
                           event->time,
                           trace->threads.items[thread].process,
                           thread,
                           owner + 1,
                           record->opcode,
                           record->pointer_size,
                           activity_or_null(record->activity),
                           activity_or_null(cursor_take(&related, ACTIVITY_ID_SIZE))};
    Cursor payload = record->payload;
    if (!is_early) {
        consumer_read(&events->consumer, route, &header, payload);
        return;
    }
    header.activity = copy_of(events, header.activity, ACTIVITY_ID_SIZE);
    header.related = copy_of(events, header.related, ACTIVITY_ID_SIZE);
    payload.data = copy_of(events, payload.data, payload.size);
    ARRAY_PUSH(events->early, (EarlyEvent){header, payload, layout});
}

void provider_events_read_early(ProviderEvents *events)
{
    map_free(&events->route_by_layout);
    for (size_t i = 0; i < events->early.count; i++) {
        EarlyEvent *early = &events->early.items[i];
        const EventRoute *route = route_of(events, early->layout, &(EtlRecord){0});
        early->event.type = &route->type;
        consumer_read(&events->consumer, route, &early->event, early->payload);
    }
}

void provider_events_finish(ProviderEvents *events, const Loading *loading,
                            const AddressSpace *space, bool trusts_stacks)
{
    IdList stacks = {0};
    const Stacks *kept = &loading->input->trace->stacks;
    RawStacks raw = {kept->addresses, .pointer_size = kept->address_size};
    stack_join_finish(&events->join, &raw, true);
    ARRAY_PUSH(stacks, 0);
    for (size_t i = 0; i < events->join.owners.count; i++)
        ARRAY_PUSH(stacks, trusts_stacks ? events->join.owners.items[i].stack : 0);
    raw.late_ids = stacks.items;
    consumer_finish(&events->consumer, loading, space, &raw);
    ARRAY_FREE(stacks);
}

void provider_events_free(ProviderEvents *events)
{
    stack_join_free(&events->join);
    consumer_free(&events->consumer);
    ARRAY_FREE(events->routes);
    map_free(&events->route_by_layout);
    ARRAY_FREE(events->early);
    arena_free(&events->copies);
}
