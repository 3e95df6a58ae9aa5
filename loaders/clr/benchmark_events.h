/* The start and stop events of BenchmarkDotNet's engine, from any container. */
#pragma once

#include "loaders/io/cursor.h"
#include "model/trace/trace.h"

/* Gives the trace its benchmark's name, or the event's mark its count of operations. */
void benchmark_event_read(Trace *trace, uint32_t id, Cursor payload, Mark *mark);
