#include "loaders/clr/benchmark_events.h"

enum { BENCHMARK_START = 1, BENCHMARK_STOP = 2 };

void benchmark_event_read(Trace *trace, uint32_t id, Cursor payload, Mark *mark)
{
    if (id > BENCHMARK_STOP)
        mark->operations = cursor_u64(&payload);
    else if (id == BENCHMARK_START)
        trace->benchmark = cursor_utf16_name(&payload, trace->names);
}
