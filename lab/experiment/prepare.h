#pragma once

#include "lab/experiment/lab.h"

/* Finds the target's method and records its default code; or skips it, or gives it up. */
void prepare_default(Lab *lab, Target *target);
/* Keeps the listing as LABEL.dasm, if there is one. */
void prepare_keep_listing(Lab *lab, const Target *target, const char *label, Slice listing);
