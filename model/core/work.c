#include "model/core/work.h"

#include <math.h>
#include <stdatomic.h>

static _Atomic WorkState current_state;
static _Atomic float share_done;
static _Atomic size_t reports_left;
static WorkState coming_state;

void work_set_state(WorkState state)
{
    share_done = NAN;
    reports_left = 0;
    current_state = state;
}

void work_set_state_at(WorkState state, size_t report)
{
    coming_state = state;
    reports_left = report;
}

WorkState work_state(void)
{
    return current_state;
}

double work_share_done(void)
{
    return share_done;
}

WorkState work_report(size_t done, size_t total)
{
    atomic_store_explicit(&share_done, total ? (float)done / (float)total : NAN,
                          memory_order_relaxed);
    if (reports_left && --reports_left == 0)
        current_state = coming_state;
    return current_state;
}

static bool report_bytes(void *context, const char *path, uint64_t done, uint64_t total)
{
    return work_report((size_t)(done >> 10), (size_t)(total >> 10)) == WORK_WANTED;
}

static bool report_kept_bytes(void *context, const char *path, uint64_t done, uint64_t total)
{
    return report_bytes(context, path, done, total) || current_state != WORK_DISCARDED;
}

const Progress WORK_PROGRESS = {.report = report_bytes};
const Progress KEPT_WORK_PROGRESS = {.report = report_kept_bytes};
