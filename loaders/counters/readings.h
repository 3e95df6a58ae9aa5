/* What the CSV and the JSON of dotnet-counters share. */
#pragma once

#include "loaders/export/export.h"

typedef struct {
    int64_t time; /* in ns, from any start */
    Slice provider;
    Slice title; /* "orders (Count / 1 sec)" */
    Slice tags;  /* with commas between them */
    bool is_rate;
    double value;
} ToolReading;

typedef struct {
    Export export;
    Map series_by_identity;
    Text tags;
} CounterReadings;

void counter_readings_add(CounterReadings *readings, ToolReading reading);
/* Times then count from `start`, or from the first reading if that is earlier. Returns `ok`. */
bool counter_readings_finish(CounterReadings *readings, int64_t start, bool ok);

typedef enum { MONTH_FIRST, DAY_FIRST } DateOrder;

/* A date and a time with seconds, as any culture writes them in digits, in ns since 1970. */
bool counter_time_parse(Slice text, DateOrder order, int64_t *time);
