/* The tests of the table in diagnosis.c. */
#pragma once

#include "model/findings/rule.h"

#define SHORTEN_THE_LOCK "Do less while holding the lock, split it, or use a concurrent collection."

void rules_hot_method(Examination *exam);
void rules_hot_library(Examination *exam);
void rules_starved_cpu(Examination *exam);
void rules_exceptions(Examination *exam);

void rules_repeated_compilation(Examination *exam);
void rules_slow_startup(Examination *exam);

void rules_gc_pressure(Examination *exam);
void rules_large_objects(Examination *exam);
void rules_induced_collections(Examination *exam);
void rules_growing_heap(Examination *exam);

void rules_contended_lock(Examination *exam);
void rules_sync_over_async(Examination *exam);
void rules_blocked_thread(Examination *exam);
void rules_sampled_waits(Examination *exam);
void rules_idle_awaits(Examination *exam);
void rules_stuck_threads(Examination *exam);
void rules_note_main_wait(Examination *exam);

void rules_starved_pool(Examination *exam);
void rules_hung_requests(Examination *exam);
void rules_slow_calls(Examination *exam);
void rules_waiting_route(Examination *exam);
void rules_slow_tail(Examination *exam);
