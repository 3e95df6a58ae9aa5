#include "model/core/verdict.h"

const char *status_name(Status status)
{
    static const char *const names[] = {[STATUS_NONE] = "none",
                                        [STATUS_PASS] = "pass",
                                        [STATUS_INCONCLUSIVE] = "inconclusive",
                                        [STATUS_FAIL] = "fail"};
    return names[status];
}

Status verdicts_status(const Verdicts *verdicts)
{
    Status status = STATUS_NONE;
    for (size_t i = 0; i < verdicts->count; i++)
        status = MAX(status, verdicts->items[i].status);
    return status;
}

void verdicts_withhold_passes(Verdicts *verdicts, const char *reason)
{
    for (size_t i = 0; i < verdicts->count; i++)
        if (verdicts->items[i].status == STATUS_PASS)
            verdicts->items[i] = (Verdict){verdicts->items[i].id, STATUS_INCONCLUSIVE, reason};
}
