/* The two kinds of line in perf script's output. Which fields they have depends on its -F. */
#pragma once

#include <stdint.h>

#include "model/core/text.h"

/* command [pid/]tid [cpu] seconds: period event: rest */
typedef struct {
    Slice command, event, rest;
    uint64_t pid, tid; /* 0 when not printed */
    int64_t time;      /* ns */
    uint64_t period;   /* how many events the sample stands for */
    bool has_pid, has_tid, has_time, has_period;
} ScriptHeader;

/* True only for a line with a time or an event. */
bool script_header_parse(Slice line, ScriptHeader *header);
/* For a line that has only a command and ids, as most lines of any text seem to have. */
bool script_bare_header_parse(Slice line, ScriptHeader *header);

/* Reads "address symbol+offset (image)", and gives all that follows the address. */
bool script_frame_parse(Slice line, Slice *frame);
/* Splits that into the symbol without its offset, and the image, which may be empty. */
Slice script_frame_split(Slice frame, Slice *image);
