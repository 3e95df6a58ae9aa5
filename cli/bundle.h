#pragma once

#include "cli/tools.h"
#include "model/core/progress.h"
#include "model/study.h"

extern const Tool bundle_tool;

typedef struct {
    char digest[SHA256_TEXT_SIZE];
    Status status; /* of the study */
    size_t file_count;
} Sealed;

/* Loads and judges the study that this text would be at `study_path`, and seals it. */
bool seal_study(Slice text, const char *study_path, const char *bundle_path,
                const Progress *progress, Sealed *sealed, Error *error);
