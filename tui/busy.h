/* While the explorer works, a second thread shows the progress and watches for Esc. */
#pragma once

#include "model/core/work.h"

/* Esc or a signal to quit then puts the work into that state. Until busy_end, the caller must leave
 * the terminal alone. They do not nest. */
void busy_begin(WorkState when_cancelled);
bool busy_end(void); /* false if the work was cancelled */
