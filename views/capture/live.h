/* Running programs and captures, in words and as pages. */
#pragma once

#include "model/capture/live.h"
#include "views/page/view.h"

/* Each page borrows what it is given. */
NEVER_NULL Page *live_processes_page(const LiveProcesses *processes, const Query *query);
NEVER_NULL Page *live_capture_page(const CaptureStatus *status, const char *path,
                                   const Query *query);

/* Appends one line on what a capture is doing. */
void live_describe_progress(const CaptureStatus *status, Text *out);
/* Appends "2.6 MB, 12,761 events, 0 lost". */
void live_describe_counts(const CaptureStatus *status, Text *out);
