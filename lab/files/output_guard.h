/* Whether an output may take the place of the file that has its name. */
#pragma once

#include "model/core/error.h"
#include "model/core/text.h"

typedef struct {
    const char *path;
    const char *format; /* what is written, by the name of its reader or its writer */
    Strings inputs;     /* files and folders; "-" is standard input, and others need not exist */
} PlannedOutput;

/* Refuses an input, a write-protected file, and evidence of another format. */
bool output_guard_check(const PlannedOutput *output, Error *error);
