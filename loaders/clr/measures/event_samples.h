/* What the decoders of measures share. */
#pragma once

#include "loaders/clr/decoder.h"

/* An event that starts something, kept until the one that ends it. */
typedef struct {
    Sample sample;
    SampleNotes notes;
} EventSample;

static inline EventSample event_sample_of(const RuntimeEvent *event)
{
    return (EventSample){{event->time, event->thread, event->stack, SAMPLE_RUNNING},
                         {.activity = trace_activity(event->trace, event->activity)}};
}

static inline void event_sample_add(Trace *trace, MeasureKind kind, EventSample sample,
                                    double weight)
{
    samples_add_noted(&trace_measure(trace, kind, NULL)->samples, sample.sample, weight,
                      sample.notes);
}

/* Reads a UTF-16 string as a name. The same few come millions of times, so `seen` remembers them.
 */
static inline NameId event_sample_read_label(Map *seen, Names *names, Cursor *payload)
{
    Cursor start = *payload;
    cursor_utf16(payload, NULL);
    if (payload->failed)
        return 0;
    NameId *name =
        map_slot(seen, map_hash_bytes(start.data + start.pos, payload->pos - start.pos, 0));
    if (*name == NO_ID)
        *name = cursor_utf16_name(&start, names);
    return *name;
}
