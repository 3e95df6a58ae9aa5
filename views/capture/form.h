/* The pages on which a user of the explorer sets up a capture, and watches it. */
#pragma once

#include "model/capture/live.h"
#include "views/page/view.h"

typedef struct {
    const LiveProcess *process;
    const CaptureProfile *profiles; /* ends with a zeroed one */
    unsigned marked;                /* a bit for each */
    Text path;
    Text duration, counters; /* as for --duration and --counters, or empty */
} CaptureForm;

/* Appends the names of the marked profiles, with commas between them. */
void capture_form_add_profiles(const CaptureForm *form, Text *out);

/* Each page borrows the form. A row of the first is the index of a profile. */
NEVER_NULL Page *capture_form_page(const CaptureForm *form);
NEVER_NULL Page *capture_progress_page(const CaptureForm *form, const CaptureStatus *status);
