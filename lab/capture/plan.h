/* What to record. A zeroed plan is empty. */
#pragma once

#include "lab/ipc/providers.h"
#include "model/capture/live.h"

typedef struct {
    Providers providers;
    uint32_t buffer_mb; /* 0 for the usual size */
    bool dumps_heap;
    bool wants_pgo;  /* which a runtime writes only as it exits */
    bool wants_time; /* more is asked for than a heap dump */
    bool takes_samples;
    bool has_own_providers;             /* the user named some, and gets all of their events */
    bool wants_samples, wants_counters; /* the trace is incomplete without them */
    Text counter_sources;               /* with commas between them */
} CapturePlan;

enum { USUAL_COUNTER_SECONDS = 1 };

extern const CaptureProfile capture_profiles[]; /* ends with a zeroed one; the first is usual */

/* Each takes a list with commas. */
bool plan_add_profiles(CapturePlan *plan, const char *names, Error *error);
bool plan_add_providers(CapturePlan *plan, const char *providers, Error *error);
bool plan_add_counter_sources(CapturePlan *plan, const char *names, Error *error);
/* Call it once, after the others. */
void plan_finish(CapturePlan *plan, double counter_seconds);
/* The events that come with a profile's keywords, cost much, and answer nothing; for a provider's
 * `left_out`. */
const uint32_t *plan_needless_events(const CapturePlan *plan, const Provider *provider);
void plan_free(CapturePlan *plan);
