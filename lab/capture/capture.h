/* Records a trace from a live runtime into a file. */
#pragma once

#include "lab/capture/plan.h"

typedef struct {
    const CapturePlan *plan;
    const char *output;

    /* Exactly one of these three is set. */
    const LiveProcess *process;
    const char *listen;   /* as for listener_open */
    char *const *command; /* ends with NULL */

    const char *const *origins; /* with `listen`; ends with NULL, or is NULL */
    const char *name;           /* with `command`: which of its runtimes; NULL for the first */
    bool output_to_stderr;      /* with `command`: where its standard output goes */
    SamplerChoice sampler;      /* auto takes none unless the plan does */
    double delay_ms;            /* how long the runtime runs before the session starts */
    double duration_ms;         /* 0 for no limit */
    double timeout_ms; /* for a runtime to connect or answer; 0 waits for one without limit */
} CaptureRequest;

/* True when a trace was written: the status then says how it ended, and has a shortfall if the
 * trace lacks something. On failure, a file of that name stays as it was. */
bool capture_run(const CaptureRequest *request, const CaptureWatcher *watcher,
                 CaptureStatus *status, Error *error);
/* The same for a runtime that connects to `url`, with providers in dotnet-trace's syntax. Start
 * that runtime when the watcher is first asked: the status then holds the address. */
bool capture_listening(const char *url, const char *providers, const char *output,
                       const CaptureWatcher *watcher, CaptureStatus *status, Error *error);
