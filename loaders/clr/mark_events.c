/* Any EventSource's start and stop events mark an interval. */
#include "loaders/clr/decoder.h"

static void read_mark(void *interval_by_event, const RuntimeEvent *event, Cursor *payload)
{
    enum { BENCHMARK_START = 1, BENCHMARK_STOP = 2 };
    if (event->opcode != OPCODE_START && event->opcode != OPCODE_STOP)
        return;
    Trace *trace = event->trace;
    const EventType *type = event->type;
    NameId *interval = map_slot(interval_by_event, map_pair(type->provider, type->name));
    if (*interval == NO_ID)
        *interval = trace_interval_of_event(trace, type->provider, type->name);
    Mark mark = {event->time, *interval, event->thread,
                 event->activity ? map_hash_bytes(event->activity, ACTIVITY_ID_SIZE, 0) | 1 : 0,
                 .kind = event->opcode == OPCODE_START ? MARK_START : MARK_STOP};
    if (slice_is(names_slice(trace->names, type->provider), "BenchmarkDotNet.EngineEventSource")) {
        Cursor optional = *payload;
        if (type->id > BENCHMARK_STOP)
            mark.operations = cursor_u64(&optional);
        else if (type->id == BENCHMARK_START)
            trace->benchmark = cursor_utf16_name(&optional, trace->names);
    }
    ARRAY_PUSH(trace->marks, mark);
}

static void finish(void *interval_by_event, const Decoded *decoded)
{
    map_free(interval_by_event);
}

static const DecoderRow rows[] = {{NULL, ANY_EVENT, .read = read_mark}};

const EventDecoder mark_decoder = {DECODER_ROWS(rows), sizeof(Map), finish};
