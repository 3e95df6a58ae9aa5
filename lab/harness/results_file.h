/* Writes the harness.json that loaders/harness reads. */
#pragma once

#include <cjson/cJSON.h>

#include "model/core/error.h"
#include "model/harness/harness.h"

#define HARNESS_RESULTS_FILE "harness.json"

/* `plan` is the plan as its author wrote it. The file is replaced whole or not at all. */
bool harness_results_save(const HarnessResults *results, const cJSON *plan, const char *folder,
                          Error *error);
