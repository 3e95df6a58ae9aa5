/* What a perf.data file says before and after its records. */
#pragma once

#include "loaders/perf/records.h"
#include "model/core/array.h"
#include "model/core/error.h"
#include "model/core/map.h"

#define PERF_DATA_MAGIC "PERFILE2"
#define PERF_USE_SCRIPT "convert it with `perf script -F +pid -i FILE > FILE.txt`"

typedef struct {
    struct perf_event_attr attributes;
    const char *name;
} RecordedEvent;

/* Slices and cursors borrow the file's bytes. */
typedef struct {
    ARRAY(RecordedEvent) events; /* at least one */
    Map event_by_id;
    Cursor records;
    uint64_t records_at;
    bool is_cut; /* perf was killed, or the file lacks its end */
    Slice host, kernel_release;
    Cursor build_ids; /* as records */
    Arena arena;
} DataHeader;

/* Free it either way. */
bool data_header_read(DataHeader *header, Slice file, Error *error);
void data_header_free(DataHeader *header);
/* The time that ends a record which is no sample; 0 when it has none. */
uint64_t data_header_time_of(const DataHeader *header, const PerfRecord *record);
