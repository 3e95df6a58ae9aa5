/* What threads did: CPU samples, GC pauses, contentions, waits and compilations. */
#pragma once

#include "model/explain/collector.h"

void thread_costs_add(Collector *collector);
