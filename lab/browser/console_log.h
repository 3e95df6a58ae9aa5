/* Finds a page's console in what Chromium logs to standard error. A message can have many lines:
 *
 *     [12:12:1231/085500.1:INFO:CONSOLE:7] "first line
 *     second line", source: http://127.0.0.1:8000/main.js (7)
 */
#pragma once

#include "model/core/text.h"

typedef struct {
    bool is_in_message;
} ConsoleLog;

typedef struct {
    Slice text;
    bool is_uncaught; /* it starts the report of an error that the page did not catch */
} ConsoleLine;

/* Takes each line of the log in turn. False for one of the browser's own. */
bool console_log_read(ConsoleLog *log, Slice line, ConsoleLine *found);
