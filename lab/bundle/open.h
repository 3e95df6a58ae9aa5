#pragma once

#include "model/core/progress.h"
#include "model/study/study.h"

/* Verifies every member, and gives the study, whose files last until it is freed. NULL on failure.
 */
Study *bundle_open(const char *path, const Progress *progress, Error *error);
