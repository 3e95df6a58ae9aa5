/* The line that shows a long load. A short load shows nothing. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

typedef struct {
    double next_ms;
    Text text; /* the caller frees it */
} ProgressText;

ProgressText progress_text_start(void);
/* True when it is time to show the text, which is then up to date. */
bool progress_text_update(ProgressText *progress, const char *path, uint64_t done, uint64_t total,
                          const char *cancel_key);
