/* Symbols are read when they are first needed: while a trace loads, or later for a page. */
#pragma once

#include "model/core/progress.h"

/* Reports to this thread's load if it has one, and otherwise as KEPT_WORK_PROGRESS does. */
extern const Progress LATE_PROGRESS;
/* Names this thread's load, or with NULL none. Returns the one before. */
const Progress *late_progress_follow(const Progress *load);
