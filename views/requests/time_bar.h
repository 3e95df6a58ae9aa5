/* The line that shows where time went. */
#pragma once

#include "model/requests/accounts.h"
#include "views/page/lines.h"

/* Returns the largest part, or PART_OTHER if none is known and no line was added. */
TimePart time_bar_add(Lines *lines, const Account *account);
/* A line on the rest, if that is most of the time and probably awaits. */
void time_bar_explain_rest(Lines *lines, const Account *account, bool may_queue);
const char *time_bar_part_key(TimePart part); /* gc_ms */
