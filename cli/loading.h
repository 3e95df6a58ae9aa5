#pragma once

#include "cli/arguments.h"
#include "model/core/progress.h"
#include "views/page/progress_text.h"

/* Loads every path, or fails. `progress` may be NULL. */
Workspace *loading_run(const Arguments *arguments, bool keep_pipes, const Progress *progress,
                       Error *error);
/* The same, showing a long load on standard error if that is a terminal. */
Workspace *loading_run_aloud(const Arguments *arguments, bool keep_pipes, Error *error);
bool loading_check_readable_again(const char *path, Error *error); /* which a pipe is not */

typedef struct {
    ProgressText text;
    Progress progress;
} LoudProgress;

/* Progress on standard error; NULL unless that is a terminal. */
const Progress *loud_progress_start(LoudProgress *loud);
void loud_progress_end(LoudProgress *loud);
