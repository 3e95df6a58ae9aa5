/* Thrown exceptions. Which of them an await only passes on shows in their stacks, later. */
#include "loaders/clr/measures/event_samples.h"

enum { THROWN = 80 };

typedef struct {
    Samples *samples;
    Map types;
    Text last_payload; /* exceptions that come by the million are mostly one and the same */
    SampleNotes last_notes;
} Throws;

static SampleNotes read_notes(Throws *throws, Names *names, Cursor *payload)
{
    SampleNotes notes = {0};
    Slice whole = {(const char *)payload->data, payload->size};
    if (!whole.len) /* the first version of the event is empty */
        return notes;
    if (slice_equal(whole, (Slice){throws->last_payload.data, throws->last_payload.len}))
        return throws->last_notes;
    notes.label = event_sample_read_label(&throws->types, names, payload);
    if (payload->failed)
        return notes;
    /* Some runtimes leave an empty message out, and a long one is cut with the event. */
    Cursor message = *payload;
    cursor_utf16(&message, NULL);
    if (!message.failed)
        notes.detail =
            (uint32_t)map_hash_bytes(payload->data + payload->pos, message.pos - payload->pos, 0);
    text_clear(&throws->last_payload);
    text_add_slice(&throws->last_payload, whole);
    throws->last_notes = notes;
    return notes;
}

static void read_throw(void *state, const RuntimeEvent *event, Cursor *payload)
{
    Throws *throws = state;
    SampleNotes notes = read_notes(throws, event->trace->names, payload);
    if (payload->failed)
        return;
    notes.activity = event->activity ? trace_activity(event->trace, event->activity) : 0;
    if (!throws->samples)
        throws->samples = &trace_measure(event->trace, MEASURE_THROW, NULL)->samples;
    samples_add_noted(throws->samples,
                      (Sample){event->time, event->thread, event->stack, SAMPLE_RUNNING}, 1, notes);
}

static void finish(void *state, const Decoded *decoded)
{
    Throws *throws = state;
    map_free(&throws->types);
    text_free(&throws->last_payload);
}

static const DecoderRow rows[] = {
    {RUNTIME_PROVIDER, THROWN, .read = read_throw, .wants_stack = true, .sole_measure = "throw"}};

const EventDecoder throw_decoder = {DECODER_ROWS(rows), sizeof(Throws), finish};
