/* A results folder, held for writing. The first failure to write is kept, and later writes do
 * nothing, so a run needs only to look now and then. */
#pragma once

#include <cjson/cJSON.h>

#include "model/core/error.h"
#include "model/cse/cse.h"

/* Builds. The dot keeps them out of the way. */
#define STORE_WORK_FOLDER ".work"
#define STORE_PLAN_FILE "plan.json"
#define STORE_LOG_FILE "runner.log"

typedef struct {
    const char *folder; /* a real path */
    CseResults *results;
    int lock, journal;
    size_t records; /* appended by this run */
    bool failed;
    Error failure;
} Store;

/* Makes the folder if need be. Close the store either way. */
bool store_open(Store *store, const char *path, Error *error);
void store_close(Store *store);

/* The start of a record. `benchmark` may be NULL, and `experiment` NO_ID. */
NEVER_NULL cJSON *store_record_of(const char *event, const CseBenchmark *benchmark,
                                  uint32_t experiment);
void store_record_add_hex(cJSON *record, const char *key, uint64_t value);
void store_record_add_text(cJSON *record, const char *key, const char *text); /* unless NULL */
void store_record_add_number(cJSON *record, const char *key, double value);   /* unless NaN */
/* Takes over the record, writes it to the journal, and applies it to the results. */
void store_append(Store *store, cJSON *record);
/* `parent` is NO_ID when there is none. */
void store_queue(Store *store, const CseBenchmark *benchmark, const uint64_t *masks, size_t count,
                 uint32_t parent, bool by_hand);

/* A file of the benchmark's subfolder, or with NULL of the folder itself. */
NEVER_NULL const char *store_path(const Store *store, const CseBenchmark *benchmark,
                                  const char *name, Arena *arena);
void store_write(Store *store, const CseBenchmark *benchmark, const char *name, Slice bytes);
/* Moves the benchmark's files out of the way of a new search. */
void store_set_aside(Store *store, const CseBenchmark *benchmark);
/* A name that any file system takes, and that differs for different names. */
NEVER_NULL const char *store_folder_name(const char *benchmark_name, Arena *arena);
