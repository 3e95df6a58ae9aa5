/* What a running search is doing, and how long it may go on. */
#pragma once

#include "model/cse/cse.h"

typedef struct {
    double left_ns;
    bool is_guess; /* no launch has been timed yet */
    double share_done;
} CseProgress;

CseProgress cse_progress(const CseResults *results);
Shown cse_progress_left(const CseProgress *progress); /* "about 3 min left" */
/* Appends nothing between two steps. */
void cse_progress_step(const CseResults *results, Text *out);
