#pragma once

#include "loaders/io/strict.h"
#include "model/harness/harness.h"

/* Check `strict->failed` before using the plan. */
void harness_plan_read(Strict *strict, const cJSON *root, HarnessPlan *plan);
/* The mode that `key` names; NULL after a mistake. */
const HarnessMode *harness_plan_mode(Strict *strict, const HarnessPlan *plan, const cJSON *object,
                                     const char *key);
