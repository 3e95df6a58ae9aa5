/* The file that a trace goes into, and a count of what it holds as it grows. */
#pragma once

#include "lab/capture/annex.h"
#include "lab/ipc/providers.h"
#include "model/capture/live.h"
#include "model/core/text.h"

typedef struct Recording Recording;

/* Borrows both, and keeps the status's counts up to date. NULL on failure. */
Recording *recording_open(const char *path, CaptureStatus *status, Error *error);
/* Before the first bytes: the file is to say that these were asked for. */
void recording_note_providers(Recording *recording, const Providers *providers);
/* After a write fails, the status has its errno, and further bytes are dropped. */
void recording_add(Recording *recording, Slice bytes);
/* To a whole trace in a plain file. If that fails, the trace stays as it was. */
void recording_add_annex(Recording *recording, const AnnexSources *sources);
bool recording_has_trace(const Recording *recording); /* its header at least */
/* Gives the file its name, and frees the recording. Without a trace nothing is kept. If the status
 * has a shortfall, an earlier file keeps the name, and the status says where the trace is. */
bool recording_close(Recording *recording, Error *error);
