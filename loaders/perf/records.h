/* The records of perf_event_open(2), as a ring buffer or a perf.data file holds them. */
#pragma once

#include <linux/perf_event.h>

#include "loaders/io/cursor.h"

typedef struct {
    uint32_t type;
    uint16_t misc;
    Cursor body;
} PerfRecord;

/* A field that the event does not sample is 0. The cursors borrow the record's bytes. */
typedef struct {
    uint64_t id, ip, time, period;
    uint32_t pid, tid, cpu;
    Cursor chain;     /* addresses, innermost first, with PERF_CONTEXT_ marks among them */
    Cursor registers; /* the user's, one for each bit of sample_regs_user; may be empty */
    Slice stack;      /* the user's, from the stack pointer up */
} PerfSample;

/* False when `records` does not start with a whole one. */
bool perf_take_record(Cursor *records, PerfRecord *record);
/* False when the record is too short for the fields that `event` samples. */
bool perf_read_sample(const PerfRecord *record, const struct perf_event_attr *event,
                      PerfSample *sample);
uint64_t perf_lost_count(const PerfRecord *record); /* 0 for a record that tells of no loss */
/* The addresses that follow a mark such as PERF_CONTEXT_KERNEL, up to the next mark. */
Cursor perf_chain_part(Cursor chain, uint64_t context);
