#include "loaders/io/late_progress.h"

#include "model/core/work.h"

static _Thread_local const Progress *current_load;

static bool report(void *context, const char *path, uint64_t done, uint64_t total)
{
    const Progress *progress = current_load ? current_load : &KEPT_WORK_PROGRESS;
    return progress->report(progress->context, path, done, total);
}

const Progress LATE_PROGRESS = {.report = report};

const Progress *late_progress_follow(const Progress *load)
{
    const Progress *before = current_load;
    current_load = load;
    return before;
}
