#pragma once

#include "loaders/format.h"

/* A plain table of workloads, conditions and times, read as a benchmark report. */
extern const Format timing_format;
