#pragma once

#include "views/page/view.h"

extern const View hardware_view;

/* Appends NAME=TOTAL for each counter, over the whole trace; or with `for_people`, "TOTAL NAME". */
void hardware_summarise(const Trace *trace, bool for_people, Text *out);
