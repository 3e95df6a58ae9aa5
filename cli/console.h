/* What commands say on standard error. Any text is made safe for a terminal. */
#pragma once

#include "model/core/error.h"

/* On a line that the next one replaces; "" clears it. Only for a terminal. */
void console_show(const char *progress);
PRINTF_LIKE(1, 2) void console_say(const char *format, ...);
void console_warn(const char *text);
/* Says the message, and returns the exit code for it. */
int console_report_error(const Error *error);
