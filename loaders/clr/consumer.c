#include "loaders/clr/consumer.h"

#include <strings.h>

#include "loaders/clr/method_events.h"
#include "model/cost/event_stacks.h"

static const EventDecoder *const decoders[] = {
    &method_decoder,    /* first: it tells the others which runtime a process has */
    &il_map_decoder,    /* for source lines */
    &kept_code_decoder, /* lines and bytes that `collect` kept */
    &counter_decoder,   /* EventCounters and Metrics */
    &heap_decoder,      /* heap dumps */
    &gc_decoder,        /* collections and their pauses */
    &pgo_decoder,       /* instrumentation data */
    &mark_decoder,      /* starts and stops of intervals */
    &alloc_decoder,     /* the measure alloc */
    &blocking_decoder,  /* lock and wait */
    &throw_decoder,     /* throw */
    &jit_decoder,       /* jit */
    &request_decoder,   /* awaits and the thread pool */
};

void consumer_add(EventConsumer *consumer, const EventDecoder *decoder, void *state)
{
    ARRAY_PUSH(consumer->decoders, (StartedDecoder){decoder, state});
}

void consumer_add_all(EventConsumer *consumer)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++) {
        void *state = arena_alloc(&consumer->states, decoders[i]->state_size);
        consumer_add(consumer, decoders[i], state);
        consumer->methods = decoders[i] == &method_decoder ? state : consumer->methods;
    }
}

static bool matches(const DecoderRow *row, const Names *names, const EventType *type)
{
    const char *provider = names_text(names, type->provider);
    if (row->provider
            ? strcasecmp(provider, row->provider) != 0
            : !strcasecmp(provider, RUNTIME_PROVIDER) || !strcasecmp(provider, RUNDOWN_PROVIDER))
        return false;
    return row->name ? slice_is(names_slice(names, type->name), row->name)
                     : row->id == type->id || row->id == ANY_EVENT;
}

EventRoute consumer_route(EventConsumer *consumer, const Names *names, EventType type)
{
    EventRoute route = {type, .first = (uint32_t)consumer->readings.count};
    for (size_t i = 0; i < consumer->decoders.count; i++) {
        const StartedDecoder *started = &consumer->decoders.items[i];
        for (size_t at = 0; at < started->decoder->row_count; at++) {
            const DecoderRow *row = &started->decoder->rows[at];
            if (!matches(row, names, &type))
                continue;
            ARRAY_PUSH(consumer->readings, (EventReading){row, started->state});
            route.count++;
            route.wants_stack |= row->wants_stack;
            route.sole_measure = route.count == 1 ? row->sole_measure : NULL;
        }
    }
    return route;
}

void consumer_finish(EventConsumer *consumer, const Loading *loading, const AddressSpace *space,
                     const RawStacks *raw)
{
    Trace *trace = loading->input->trace;
    Decoded decoded = {trace, loading, consumer->methods, space,
                       stack_resolver_new(space, raw, trace)};
    for (size_t i = 0; i < consumer->decoders.count; i++)
        if (consumer->decoders.items[i].decoder->finish)
            consumer->decoders.items[i].decoder->finish(consumer->decoders.items[i].state,
                                                        &decoded);
    stack_resolver_free(decoded.stacks);
    for (size_t i = 0; i < trace->measures.count; i++) {
        Measure *measure = trace->measures.items[i];
        RawStacks walked = *raw;
        if (measure->kind == MEASURE_CPU || measure->kind == MEASURE_BLOCKED)
            walked.frame_limit = 0; /* the runtime did not walk these */
        address_space_resolve_samples(space, &walked, trace, &measure->samples);
    }
    event_stacks_judge(trace);
}

void consumer_free(EventConsumer *consumer)
{
    if (consumer->methods)
        method_events_free(consumer->methods);
    ARRAY_FREE(consumer->decoders);
    ARRAY_FREE(consumer->readings);
    arena_free(&consumer->states);
}
