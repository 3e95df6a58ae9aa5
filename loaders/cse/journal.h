/* The journal of a results folder: a JSON record to a line, only ever appended to. The runner and
 * every reader learn the state of a search by applying the same records. */
#pragma once

#include "loaders/format.h"
#include "loaders/io/json.h"

#define CSE_JOURNAL_FILE "experiments.jsonl"
#define CSE_JOURNAL_KEY "experiment_results"
enum { CSE_JOURNAL_VERSION = 2 };

extern const Format cse_journal_format;

bool cse_journal_apply(CseResults *results, const cJSON *record, Error *error);
/* A last line that a crash cut short is left out; journal_bytes says where the whole ones end. */
bool cse_journal_read(Source *source, CseResults *results, Error *error);
/* By its folder, among all that the journal has listed; NULL when absent. */
CseBenchmark *cse_journal_benchmark(const CseResults *results, const char *folder);
