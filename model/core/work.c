#include "model/core/work.h"

#include <math.h>
#include <stdatomic.h>

static _Atomic WorkState current_state;
static _Atomic float share_done;

void work_set_state(WorkState state)
{
    share_done = NAN;
    current_state = state;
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
    return current_state;
}

static bool report_bytes(void *context, const char *path, uint64_t done, uint64_t total)
{
    return work_report((size_t)(done >> 10), (size_t)(total >> 10)) == WORK_WANTED;
}

const Progress WORK_PROGRESS = {.report = report_bytes};
