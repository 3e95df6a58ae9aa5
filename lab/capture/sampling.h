/* Chooses how a capture gets its CPU samples, and joins ours to the runtime's stream. A zeroed
 * value has not chosen yet. */
#pragma once

#include "lab/capture/capture.h"
#include "lab/capture/joiner.h"
#include "lab/capture/recording.h"

typedef struct {
    bool has_chosen;
    Sampler sampler;
    Joiner *joiner; /* NULL unless we sample */
    AnnexSources annex;
    bool has_annex;
} CaptureSampling;

/* Starts our sampler if it can, and notes the choice in the status. `pid` is 0 for a runtime that
 * is not on this machine. Fails only when the request names a sampler that cannot be had. */
bool sampling_begin(CaptureSampling *sampling, const CaptureRequest *request, pid_t pid,
                    CaptureStatus *status, Error *error);
/* Passes the runtime's bytes on to the recording. Call it often, even with none. */
void sampling_add(CaptureSampling *sampling, Slice bytes, Recording *recording,
                  CaptureStatus *status);
void sampling_stop(CaptureSampling *sampling);
/* Adds what is left to the recording, and frees all. */
void sampling_end(CaptureSampling *sampling, Recording *recording, CaptureStatus *status);
