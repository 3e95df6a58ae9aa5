/* Thrown exceptions. Which of them an await only passes on shows in their stacks, later. */
#include "loaders/clr/measures/event_samples.h"

enum { THROWN = 80 };

static void read_throw(void *types, const RuntimeEvent *event, Cursor *payload)
{
    EventSample sample = event_sample_of(event);
    if (payload->size) { /* the first version of the event is empty */
        sample.notes.label = event_sample_read_label(types, event->trace->names, payload);
        /* Some runtimes leave an empty message out, and a long one is cut with the event. */
        Cursor message = *payload;
        cursor_utf16(&message, NULL);
        sample.notes.detail = message.failed
                                  ? 0
                                  : (uint32_t)map_hash_bytes(payload->data + payload->pos,
                                                             message.pos - payload->pos, 0);
    }
    if (!payload->failed)
        event_sample_add(event->trace, MEASURE_THROW, sample, 1);
}

static void finish(void *types, const Decoded *decoded)
{
    map_free(types);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, THROWN, .read = read_throw, .wants_stack = true, .is_one_sample = true}};

const EventDecoder throw_decoder = {DECODER_ROWS(rows), sizeof(Map), finish};
