#pragma once

#include "loaders/io/strict.h"
#include "model/cse/plan.h"

void cse_plan_read(Strict *strict, const cJSON *root, CsePlan *plan);
/* Whether a remote shell would leave the word as it is. */
bool cse_is_plain_word(const char *word);
