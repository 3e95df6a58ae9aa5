#pragma once

#include "cli/tools.h"
#include "model/core/progress.h"
#include "model/study/study.h"

extern const Tool bundle_tool;

/* Loads and judges the study that this text would be at `study_path`, and seals it. Free the
 * contents either way. */
bool bundle_seal_study(Slice text, const char *study_path, const char *bundle_path,
                       const Progress *progress, SealedContents *sealed, Error *error);
