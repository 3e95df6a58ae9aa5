#include "lab/capture/outcome.h"

#include <string.h>

static void explain_cut(const CaptureStatus *status, Error *out)
{
    if (status->write_errno)
        error_set(out, "writing failed: %s; free some space, or record elsewhere",
                  strerror(status->write_errno));
    else if (status->ending == ENDING_ABANDONED)
        error_set(out, "the capture was abandoned before rundown ended; stop it once, and wait");
    else if (status->ending == ENDING_SILENT)
        error_set(out, "the runtime stopped answering; see if it is paused, or raise --timeout");
    else
        error_set(out, "the process died or hung up before rundown; stop the capture before it "
                       "is killed");
}

static const char *missing_content(const CapturePlan *plan, const CaptureStatus *status)
{
    if (plan->dumps_heap && !status->heap_objects)
        return "the runtime gave no heap dump; if it was still starting, raise --delay";
    if (plan->dumps_heap && status->lost_events)
        return "the heap dump is incomplete, since events were lost; raise --buffer";
    if (plan->dumps_heap && !status->heap_dumped)
        return "the heap dump may be incomplete: the end of its collection was not seen";
    if (plan->wants_pgo && !status->pgo_events)
        return status->ending == ENDING_EXITED
                   ? "the runtime wrote no PGO data; it needs tiering, hot methods, and an exit "
                     "through Main or Environment.Exit"
                   : "there is no PGO data, which a runtime writes only as it exits; let it exit";
    if (plan->wants_counters && !status->counter_events)
        return "no counter was published; record for longer than --every, in a program built "
               "with EventSourceSupport";
    /* Our own samplers rightly find nothing in a process that is idle. */
    if (plan->wants_samples && !status->samples && status->sampler == SAMPLE_BY_RUNTIME)
        return "the runtime gave no samples; a browser app needs WasmPerformanceInstrumentation";
    return NULL;
}

bool outcome_judge(const CaptureRequest *request, bool kept, CaptureStatus *status, Error *error)
{
    Error *shortfall = &status->shortfall;
    const char *missing = missing_content(request->plan, status);
    if (status->write_errno)
        status->ending = ENDING_UNWRITABLE;
    if (status->write_errno || (!status->whole && !*shortfall->message))
        explain_cut(status, shortfall);
    else if (status->whole && missing)
        error_set(shortfall, "%s", missing);
    return kept || error_set(error, "%.300s: no trace was kept: %.600s", request->output,
                             shortfall->message);
}
