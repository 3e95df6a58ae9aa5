#include "lab/browser/console_log.h"

#include "model/core/array.h"

#define SOURCE "\", source: "

static bool is_number(Slice text)
{
    size_t at = 0;
    while (at < text.len && text.data[at] >= '0' && text.data[at] <= '9')
        at++;
    return at && at == text.len;
}

/* Older versions write CONSOLE(7) for CONSOLE:7. */
static bool take_start(Slice *line)
{
    Slice rest = *line;
    Slice prefix = slice_take_until(&rest, "] ");
    bool starts =
        slice_starts(prefix, "[") && slice_take_prefix(&rest, "\"") &&
        MIN(slice_find(prefix, ":CONSOLE:"), slice_find(prefix, ":CONSOLE(")) < prefix.len;
    if (starts)
        *line = rest;
    return starts;
}

/* Nothing is escaped, so the message may hold the same words: the last ones count. */
static bool take_end(Slice *line)
{
    Slice number = slice_from(*line, slice_find_last(*line, '(') + 1);
    if (!slice_ends(number, ")") || !is_number(slice_until(number, number.len - 1)))
        return false;
    for (size_t end = line->len; end--;) {
        if (slice_starts(slice_from(*line, end), SOURCE)) {
            line->len = end;
            return true;
        }
    }
    return false;
}

bool console_log_read(ConsoleLog *log, Slice line, ConsoleLine *found)
{
    bool starts = take_start(&line);
    if (!starts && !log->is_in_message)
        return false;
    log->is_in_message = !take_end(&line);
    line.len -= slice_ends(line, "\r");
    *found = (ConsoleLine){line, starts && slice_starts(line, "Uncaught ")};
    return true;
}
