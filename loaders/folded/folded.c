#include "loaders/folded/folded.h"

#include <math.h>
#include <string.h>

#include "loaders/export/stack_walk.h"
#include "loaders/export/units.h"
#include "loaders/io/local_number.h"
#include "loaders/io/scan.h"

enum { MOST_TITLES = 3 };

typedef struct {
    StackWalk walk;
    LocalNumber weight;
    uint64_t number;
} FoldedLine;

typedef struct {
    Export export;
    ARRAY(FoldedLine) lines;
    FoldedLine total; /* labelled as one, and not among `lines`; its number is 0 if none is */
    const char *total_label;
    NumberLocale locale;
    size_t plain_counts;
    size_t two_counts; /* lines whose stack ends in a number too */
    uint64_t first_line;
    uint64_t spaced_count_at; /* the first line that ends like "1 234" */
} Folded;

static bool split_line(Slice line, Slice *stack, Slice *count)
{
    LocalNumber number;
    *count = scan_last_word(&line);
    *stack = slice_trim(line);
    return stack->len && !slice_ends(*count, "%") &&
           local_number_parse(*count, NUMBER_ANY, &number);
}

static bool is_comment(Slice line)
{
    return slice_starts(line, "#");
}

/* Prose and source code put a blank after a semicolon or around an operator, and a table with
 * semicolons has numbers between them. */
static bool looks_like_frames(Slice stack)
{
    LocalNumber number;
    Slice leaf = slice_from(stack, slice_find_last(stack, ';') + 1);
    Slice before = stack;
    Slice last_word = scan_last_word(&before);
    for (size_t i = 0; i < stack.len; i++)
        if ((unsigned char)stack.data[i] < ' ')
            return false;
    return !slice_has(stack, "; ") && !slice_has(stack, ";;") && !slice_has(stack, " = ") &&
           !slice_ends(stack, ";") && !slice_ends(stack, ":") && !slice_ends(stack, ",") &&
           !(last_word.len <= 2 && strchr("=+-*/<>|&", last_word.data[0])) &&
           !local_number_parse(leaf, NUMBER_ANY, &number);
}

static bool looks_like_words(Slice stack)
{
    for (size_t i = 0; i < stack.len; i++)
        if (strchr(";!([<", stack.data[i]))
            return false;
    return slice_has(stack, " ");
}

/* A line that is longer than the head shows no count. */
static bool starts_deep_stack(Slice line)
{
    enum { FEWEST_FRAMES = 20 };
    size_t frames = 0;
    for (size_t i = 0; i < line.len; i++)
        frames += line.data[i] == ';';
    return frames >= FEWEST_FRAMES && line.len > FORMAT_HEAD_BYTES / 2 && !slice_has(line, "{") &&
           !slice_has(line, "=\"") &&
           looks_like_frames(slice_until(line, slice_find_last(line, ';')));
}

/* A few bad lines are let through, so that the loader can name them. */
static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    size_t titles = 0;
    size_t good = 0;
    size_t bad = 0;
    size_t telling = 0;
    Slice line;
    while (titles <= MOST_TITLES && line_reader_next_filled(&lines, &line)) {
        Slice stack;
        Slice count;
        if (is_comment(line))
            continue;
        if (split_line(line, &stack, &count) && looks_like_frames(stack)) {
            good++;
            telling += slice_has(stack, ";") ||
                       (frame_has_module(stack) && !slice_has(stack, "! ") &&
                        !slice_ends(stack, "!") && slice_find(stack, "!") < slice_find(stack, " "));
        } else if (!good && lines.unended && head.len >= FORMAT_HEAD_BYTES &&
                   starts_deep_stack(line)) {
            good = telling = 1;
        } else if (!good) {
            titles += slice_has(line, ";") || slice_starts(line, "```") ? MOST_TITLES + 1 : 1;
        } else {
            bad += !lines.unended;
        }
    }
    line_reader_free(&lines);
    if (titles > MOST_TITLES || !telling)
        return false;
    return (titles == 0 && bad == 0) ||
           (telling >= 2 * bad && telling > titles && 2 * telling > good);
}

/* The flame graph tools mark kernel, jitted, inlined and waker frames with _[k] and so on. */
static VersionId read_frame(Export *export, uint32_t process, Slice text)
{
    if (text.len > 4 && slice_starts(slice_from(text, text.len - 4), "_[") && slice_ends(text, "]"))
        text.len -= 4;
    return export_read_shown_frame(export, process, text);
}

/* stackcollapse-perf.pl --tid starts each stack with "command-pid/tid". */
static bool enter_task(Export *export, StackWalk *walk, Slice text)
{
    size_t dash = slice_find_last(text, '-');
    Slice ids = slice_from(text, dash + 1);
    size_t slash = slice_find(ids, "/");
    uint64_t pid = 0;
    uint64_t tid = 0;
    if (!scan_whole(slice_from(ids, slash + 1), &tid) ||
        !(scan_whole(slice_until(ids, slash), &pid) || slice_starts(ids, "?/")))
        return false;
    Trace *trace = export->trace;
    walk->process = trace_process(trace, pid);
    walk->thread = trace_thread(trace, walk->process, tid);
    trace->threads.items[walk->thread].name = names_intern(trace->names, slice_until(text, dash));
    if (pid == tid)
        trace->processes.items[walk->process].name = trace->threads.items[walk->thread].name;
    return true;
}

/* perf names the idle task swapper; stackcollapse-perf.pl can add its pid, or its pid and tid. */
static bool is_idle_stack(Slice stack)
{
    return slice_starts(stack, "swapper;") || slice_starts(stack, "swapper-0;") ||
           slice_starts(stack, "swapper-0/0;") || slice_starts(stack, "swapper-?/0;");
}

static StackWalk walk_stack(Export *export, Slice stack)
{
    StackWalk walk = NEW_STACK_WALK;
    walk.idle = is_idle_stack(stack);
    for (bool first = true; stack.len && !walk.idle; first = false) {
        const char *semicolon = memchr(stack.data, ';', stack.len);
        Slice frame = {stack.data, semicolon ? (size_t)(semicolon - stack.data) : stack.len};
        stack = slice_from(stack, frame.len + 1);
        if (!first || !enter_task(export, &walk, frame))
            stack_walk_step(export, &walk, frame, CODE_UNKNOWN);
    }
    return walk;
}

/* "Total", "Grand Total", "Sum:", "total samples" and the like, as the only frame. */
static bool is_total_label(Slice stack)
{
    static const char *const labels[] = {"total", "totals", "grand total", "total samples", "sum"};
    stack.len -= slice_ends(stack, ":");
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (slice_equal_in_any_case(stack, slice_of(labels[i])))
            return true;
    return false;
}

static bool read_line(Folded *folded, Slice line, Error *error)
{
    uint64_t number = folded->export.lines.number;
    Slice stack;
    Slice count;
    if (!split_line(line, &stack, &count))
        return !folded->lines.count ||
               line_error(error, number,
                          "it does not end in a space and a count; correct or remove the line");
    if (!folded->lines.count && (!looks_like_frames(stack) || looks_like_words(stack))) {
        EXPORT_NOTE(&folded->export, "folded.title",
                    "line %llu ends in a number but was taken for a title, and left out",
                    (unsigned long long)number);
        return true;
    }
    FoldedLine read = {.number = number};
    if (!number_locale_read(&folded->locale, number, "the count", count, NUMBER_ANY, &read.weight,
                            error))
        return false;
    if (read.weight.by_mark[0] < 0 || read.weight.by_mark[1] < 0)
        return line_error(error, number,
                          "the count is negative, as in a difference of two profiles; load each "
                          "one and compare them with --base");
    if (is_total_label(stack) && !folded->total.number) {
        folded->total = read;
        folded->total_label = arena_copy(&folded->export.input->arena, stack.data, stack.len);
        return true;
    }
    uint64_t whole = 0;
    Slice before = stack;
    folded->plain_counts += scan_whole(count, &whole);
    Slice last_word = scan_last_word(&before);
    bool ends_in_number = scan_whole(last_word, &whole) && before.len;
    folded->two_counts += ends_in_number;
    if (ends_in_number && last_word.len <= 3 && count.len == 3 && !folded->spaced_count_at)
        folded->spaced_count_at = number;
    folded->first_line = folded->first_line ? folded->first_line : number;
    read.walk = walk_stack(&folded->export, stack);
    ARRAY_PUSH(folded->lines, read);
    return true;
}

/* A function can be named Total too, so the line is a sum only if it can be one. */
static void settle_total(Folded *folded, DecimalMark mark)
{
    Export *export = &folded->export;
    double stated = folded->total.weight.by_mark[mark];
    double rest = stated - measure_total(export->trace->ranked) - export->idle;
    double rounding = 1e-6 * stated;
    bool is_sum = rest >= -rounding;
    EXPORT_NOTE(export, "folded.total",
                is_sum
                    ? "line %llu, '%s', was taken for the sum of the others, and not for a method"
                    : "line %llu, '%s', is less than the sum of the others, so it was read as a "
                      "method; if it is a sum, remove it",
                (unsigned long long)folded->total.number, folded->total_label);
    if (!is_sum) {
        stack_walk_add_sample(export, walk_stack(export, slice_of(folded->total_label)), 0, stated);
    } else if (rest > rounding) {
        stack_walk_add_sample(
            export, walk_stack(export, slice_of(trace_marker_name(MARKER_LEFT_OUT))), 0, rest);
        export->left_out += rest;
    }
}

static bool add_samples(Folded *folded, Error *error)
{
    if (folded->lines.count && folded->two_counts == folded->lines.count)
        return line_error(error, folded->first_line,
                          "every line ends in two numbers, as in a difference of two profiles; "
                          "load each one and compare them with --base");
    if (folded->spaced_count_at)
        EXPORT_NOTE(&folded->export, "folded.spaced-count",
                    "line %llu ends in two numbers, and only the last was read as its count; if "
                    "the space is a thousands separator, remove it",
                    (unsigned long long)folded->spaced_count_at);
    /* The format's own decimal mark is the point. Only 1.234 among whole counts casts a doubt. */
    DecimalMark mark = DECIMAL_POINT;
    if (!number_locale_decide(&folded->locale, &mark, error) && folded->plain_counts &&
        strchr(folded->locale.ambiguous_text, '.'))
        return false;
    for (size_t i = 0; i < folded->lines.count; i++)
        stack_walk_add_sample(&folded->export, folded->lines.items[i].walk, 0,
                              folded->lines.items[i].weight.by_mark[mark]);
    if (folded->total.number)
        settle_total(folded, mark);
    if (!export_looks_like_counts(folded->export.trace->ranked))
        folded->export.trace->ranked->unit = UNIT_UNKNOWN;
    return true;
}

static bool load(const Loading *loading, Error *error)
{
    Folded folded = {.export = export_begin(loading, "folded stacks")};
    Export *export = &folded.export;
    export->read_frame = read_frame;
    export->trace->has_stacks = export->trace->ranked->aggregated = true;
    bool ok = true;
    Slice line;
    while (ok && line_reader_next_filled(&export->lines, &line))
        ok = is_comment(line) || read_line(&folded, line, error);
    ok = export_end_of_lines(export, ok, error) && add_samples(&folded, error);
    export_doubt_last_line(export);
    ARRAY_FREE(folded.lines);
    return export_finish(export, ok);
}

const Format folded_format = {"folded", recognise, load};
