#include "loaders/perf/script_line.h"

#include "loaders/io/scan.h"

/* A command has at most 15 characters, so the time or the event comes within this many words. */
enum { MOST_LEADING_WORDS = 12 };

static bool parse_time(Slice word, int64_t *ns)
{
    if (word.len < 4 || word.data[word.len - 1] != ':')
        return false;
    word.len--;
    size_t point = slice_find(word, ".");
    point = point < word.len ? point : slice_find(word, ",");
    Slice decimals = slice_from(word, point + 1);
    uint64_t seconds = 0;
    uint64_t fraction = 0;
    if (!scan_whole(slice_until(word, point), &seconds) || !scan_whole(decimals, &fraction) ||
        decimals.len > 9 || seconds > 4000000000U)
        return false;
    for (size_t digits = decimals.len; digits < 9; digits++)
        fraction *= 10;
    *ns = (int64_t)(seconds * 1000000000U + fraction);
    return true;
}

static bool parse_id(Slice word, uint64_t *id)
{
    return scan_whole(word, id) || slice_is(word, "-1");
}

static bool take_ids(Slice *text, ScriptHeader *header)
{
    Slice before = *text;
    Slice word = scan_last_word(&before);
    size_t slash = slice_find(word, "/");
    bool has_pid = slash < word.len;
    uint64_t pid = 0;
    uint64_t tid = 0;
    if (!parse_id(slice_from(word, has_pid ? slash + 1 : 0), &tid) ||
        (has_pid && !parse_id(slice_until(word, slash), &pid)))
        return false;
    header->pid = pid;
    header->tid = tid;
    header->has_pid = has_pid;
    header->has_tid = true;
    *text = before;
    return true;
}

static bool is_cpu(Slice word)
{
    uint64_t cpu = 0;
    return slice_starts(word, "[") && slice_ends(word, "]") &&
           parse_id(slice_from(slice_until(word, word.len - 1), 1), &cpu);
}

/* The letters of -F +misc, such as K for kernel and U for user. */
static bool is_mode(Slice word)
{
    for (size_t i = 0; i < word.len; i++)
        if (word.data[i] < 'A' || word.data[i] > 'z' || word.data[i] == '[')
            return false;
    return word.len && word.len <= 2;
}

static void parse_task(Slice text, ScriptHeader *header)
{
    Slice rest = text;
    Slice before = rest;
    if (is_mode(scan_last_word(&before)))
        rest = before;
    before = rest;
    bool has_cpu = is_cpu(scan_last_word(&before));
    if (has_cpu)
        rest = before;
    header->command = slice_trim(take_ids(&rest, header) || has_cpu ? rest : text);
}

static bool is_event(Slice word)
{
    return word.len > 1 && word.data[word.len - 1] == ':';
}

static void parse_event(Slice text, ScriptHeader *header)
{
    uint64_t number = 0;
    Slice after = text;
    Slice word = scan_word(&after);
    if (scan_whole(word, &number)) {
        /* An address can be all digits too, but a symbol follows it. */
        uint64_t period = number;
        Slice later = after;
        Slice next = scan_word(&later);
        if (!next.len || is_event(next) || (scan_hex(next, &number) && slice_trim(later).len)) {
            header->period = period;
            header->has_period = true;
            text = after;
            word = scan_word(&after);
        }
    }
    if (is_event(word) && !slice_starts(word, "PERF_RECORD_")) {
        header->event = slice_until(word, word.len - 1);
        text = after;
    }
    header->rest = slice_trim(text);
}

/* "command tid period event:", where a single number is the tid. */
static bool parse_untimed(Slice before, Slice from_event, ScriptHeader *header)
{
    ScriptHeader trial = *header;
    Slice without_period = before;
    uint64_t period = 0;
    if (scan_whole(scan_last_word(&without_period), &period))
        parse_task(without_period, &trial);
    trial.period = period;
    trial.has_period = true;
    if (trial.has_tid)
        *header = trial;
    else
        parse_task(before, header);
    parse_event(from_event, header);
    return header->has_tid;
}

bool script_header_parse(Slice line, ScriptHeader *header)
{
    *header = (ScriptHeader){.command = {"", 0}, .event = {"", 0}, .rest = {"", 0}};
    Slice rest = line;
    size_t event_at = 0;
    for (int i = 0; i < MOST_LEADING_WORDS && rest.len; i++) {
        size_t at = line.len - rest.len;
        Slice word = scan_word(&rest);
        if (parse_time(word, &header->time)) {
            header->has_time = true;
            parse_task(slice_until(line, at), header);
            parse_event(rest, header);
            return true;
        }
        if (!event_at && is_event(word))
            event_at = at;
    }
    return event_at &&
           parse_untimed(slice_until(line, event_at), slice_from(line, event_at), header);
}

bool script_bare_header_parse(Slice line, ScriptHeader *header)
{
    *header = (ScriptHeader){.event = {"", 0}, .rest = {"", 0}};
    parse_task(line, header);
    return header->has_tid;
}

bool script_frame_parse(Slice line, Slice *frame)
{
    uint64_t address = 0;
    bool has_address = scan_hex(scan_word(&line), &address);
    *frame = slice_trim(line);
    return has_address;
}

/* Symbols and paths both hold parentheses, so the image is the last balanced group. */
static size_t image_start(Slice frame)
{
    if (!slice_ends(frame, ")"))
        return frame.len;
    size_t depth = 0;
    for (size_t at = frame.len; at-- > 0;) {
        depth += frame.data[at] == ')';
        if (frame.data[at] == '(' && --depth == 0)
            return at == 0 || frame.data[at - 1] == ' ' ? at : frame.len;
    }
    return frame.len;
}

static Slice without_offset(Slice text)
{
    uint64_t offset = 0;
    size_t plus = slice_find_last(text, '+');
    Slice digits = slice_from(text, plus + 1);
    return slice_starts(digits, "0x") && scan_hex(digits, &offset) ? slice_until(text, plus) : text;
}

Slice script_frame_split(Slice frame, Slice *image)
{
    size_t open = image_start(frame);
    *image = without_offset(slice_from(slice_until(frame, frame.len - 1), open + 1));
    return without_offset(slice_trim(slice_until(frame, open)));
}
