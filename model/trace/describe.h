/* Each appends words for a part of a trace. */
#pragma once

#include "model/trace/scope.h"

void trace_describe_process(const Trace *trace, uint32_t process, Text *out); /* game (40) */
void trace_describe_thread(const Trace *trace, uint32_t thread, Text *out);
/* For people, a sole one is "game (pid 40)". */
void trace_describe_processes(const Trace *trace, const Scope *scope, bool for_people, Text *out);
void trace_describe_process_runtime(const Trace *trace, uint32_t process, Text *out);
/* Appends ".NET 10.0.12 Linux x64", or what is known of it. */
void trace_describe_runtime(const Trace *trace, Text *out);
