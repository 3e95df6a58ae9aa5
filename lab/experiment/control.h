/* Steers a runner from another process, through small files in its results folder. */
#pragma once

#include "lab/experiment/store.h"

/* Each fails unless a runner holds the folder. Stopping waits until it has let go. */
bool control_pause(const char *folder, bool paused, Error *error);
bool control_stop(const char *folder, Error *error);
/* `results` and `benchmark` are the folder's, as last read. Without a runner, the mask waits for
 * the next one. */
bool control_queue(const CseResults *results, const CseBenchmark *benchmark, const char *mask,
                   Error *error);

/* For the runner. */
void control_forget(const Store *store); /* what was asked of an earlier one */
bool control_wants_pause(const Store *store);
bool control_wants_stop(const Store *store);
void control_take_masks(Store *store);
