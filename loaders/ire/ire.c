#include "loaders/ire/ire.h"

#include <math.h>

#include "loaders/export/export.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "model/core/number.h"

/* Weights are printed with four digits. */
enum { LARGEST_EXACT_COUNT = 9999 };

typedef struct {
    VersionId frame;
    double weight; /* samples times the sampling interval */
} ReportRow;

typedef enum { BEFORE_REPORT, IN_SUMMARY, IN_ROWS, AFTER_ROWS } ReportPart;

typedef struct {
    Export export;
    ReportPart part;
    uint64_t pid, process_samples, interval, measured_intervals;
    bool intervals_differ, only_benchmark, counts_instructions;
    uint32_t process;
    Text group; /* the method whose tiers follow */
    ARRAY(ReportRow) rows;
    double largest_percent, total_weight; /* the total as the largest row implies it */
} Report;

/* "Samples for NAME: N events for Process" */
static bool split_heading(Slice line, Slice *name, uint64_t *samples)
{
    if (!slice_take_prefix(&line, "Samples for ") && !slice_take_prefix(&line, "Instructions for "))
        return false;
    Slice before = slice_until(line, slice_find(line, " events for "));
    bool whole = before.len < line.len && scan_whole(scan_last_word(&before), samples);
    *name = slice_until(before, slice_find_last(before, ':'));
    return whole;
}

static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    bool found = false;
    bool after_heading = false;
    Slice line;
    for (size_t count = 0; !found && line_reader_next_filled(&lines, &line); count++) {
        if (count && text_table_is_code_fence(line))
            break;
        line = slice_trim(line);
        found = (count == 0 && slice_starts(line, "Mining ETL from ")) ||
                (after_heading && slice_starts(line, "Jitting"));
        Slice name;
        uint64_t samples = 0;
        after_heading = split_heading(line, &name, &samples);
    }
    line_reader_free(&lines);
    return found;
}

/* The tool writes no thousands marks, so a comma is a decimal one. */
static bool parse_amount(Slice word, double *value)
{
    LocalNumber number;
    if (!local_number_parse(word, NUMBER_ANY, &number))
        return false;
    *value = number.by_mark[slice_has(word, ",") ? DECIMAL_COMMA : DECIMAL_POINT];
    return *value >= 0;
}

static bool parse_kind(Slice word, CodeKind *kind)
{
    static const struct {
        const char *word;
        CodeKind kind;
    } kinds[] = {
        {"?", CODE_UNKNOWN},
        {"native", CODE_NATIVE},
        {"R2R", CODE_R2R},
        {"MinOpt", CODE_MINOPT},
        {"FullOpt", CODE_OPTIMIZED},
        {"Tier-0", CODE_TIER0},
        {"Tier-1", CODE_TIER1},
        {"OSR", CODE_OSR},
        {"Tier-0i", CODE_TIER0_INSTRUMENTED},
        {"Tier-1i", CODE_TIER1_INSTRUMENTED},
        {"???", CODE_JIT},
        {"jit", CODE_JIT},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (slice_is(word, kinds[i].word)) {
            *kind = kinds[i].kind;
            return true;
        }
    }
    return false;
}

static VersionId frame_of_row(Report *report, CodeKind kind, Slice name)
{
    Trace *trace = report->export.trace;
    if (kind == CODE_UNKNOWN)
        return trace_unresolved_frame(trace, report->process, 0);
    size_t close = slice_find(name, "]");
    if (slice_starts(name, "[") && close + 1 < name.len)
        return frame_of_managed_name(
            trace, report->process, slice_from(name, close + 1),
            names_intern(trace->names, slice_from(slice_until(name, close), 1)),
            kind == CODE_NATIVE ? CODE_NGEN : kind);
    if (kind != CODE_NATIVE && kind != CODE_R2R)
        return frame_of_managed_name(trace, report->process, name, 0, kind);
    NameId module = names_intern(trace->names, frame_module_of_path(name));
    if (kind == CODE_NATIVE)
        return trace_unresolved_frame(trace, report->process, module);
    /* A whole image stands as one method, or its samples would be missing from the R2R share. */
    const char *label = arena_printf(&report->export.input->arena, WHOLE_R2R_IMAGE "%s]",
                                     trace_text(trace, module));
    Method method = trace_spell_plain(trace, slice_of(label), METHOD_MANAGED);
    method.process = report->process;
    method.module = module;
    return trace_named_frame(trace, method, CODE_R2R);
}

static bool read_row(Report *report, double percent, Slice rest, Error *error)
{
    const LineReader *lines = &report->export.lines;
    double weight = 0;
    Slice amount = scan_word(&rest);
    Slice word = scan_word(&rest);
    Slice name = slice_trim(rest);
    bool in_group = slice_take_prefix(&word, "+");
    if (in_group && !word.len)
        word = scan_word(&rest);
    if (slice_is(word, "jit") && slice_take_prefix(&name, "???"))
        name = slice_trim(name);
    name = in_group ? text_slice(&report->group) : name;
    CodeKind kind = CODE_UNKNOWN;
    bool is_group = !in_group && slice_is(word, "group");
    bool cut_name = lines->unended && slice_starts(name, "[") && !slice_ends(name, ")");
    if (!parse_amount(amount, &weight) || !(is_group || parse_kind(word, &kind)) || !name.len ||
        cut_name)
        return line_error(error, lines->number,
                          "a row needs a percentage, a weight, a kind such as Tier-1, and a "
                          "name; correct or remove the line");
    if (percent > report->largest_percent && kind != CODE_UNKNOWN) {
        report->largest_percent = percent;
        report->total_weight = weight * 100 / percent;
    }
    if (is_group) {
        text_clear(&report->group);
        text_add_slice(&report->group, name);
    } else {
        ARRAY_PUSH(report->rows, (ReportRow){frame_of_row(report, kind, name), weight});
    }
    return true;
}

static void read_chatter(Report *report, Slice line)
{
    uint64_t number = 0;
    if (slice_take_prefix(&line, "PMC interval now ") && scan_whole(line, &number)) {
        report->intervals_differ |= report->interval && report->interval != number;
        report->interval = number;
    } else if (slice_take_prefix(&line, "==> benchmark process is [")) {
        scan_whole(slice_until(line, slice_find(line, "]")), &report->pid);
    } else if (slice_take_prefix(&line, "Benchmark: found ") && !slice_has(line, "warmup")) {
        scan_whole(scan_word(&line), &report->measured_intervals);
    }
}

static bool read_line(Report *report, Slice line, Error *error)
{
    Slice name;
    uint64_t samples = 0;
    if (split_heading(line, &name, &samples)) {
        if (report->part != BEFORE_REPORT)
            return line_error(error, report->export.lines.number,
                              "a second report starts here; put each in a file of its own");
        report->part = IN_SUMMARY;
        report->process_samples = samples;
        report->process = export_process(&report->export, report->pid, name);
        report->only_benchmark = !slice_has(line, " events for Process");
        report->counts_instructions = slice_starts(line, "Instructions");
        return true;
    }
    Slice rest = line;
    Slice first = scan_word(&rest);
    double percent = 0;
    bool in_report = report->part == IN_SUMMARY || report->part == IN_ROWS;
    if (in_report && slice_ends(first, "%") && parse_amount(first, &percent)) {
        report->part = IN_ROWS;
        return read_row(report, percent, rest, error);
    }
    if (in_report && report->export.lines.unended && parse_amount(first, &percent))
        return line_error(error, report->export.lines.number, "the row is incomplete");
    /* The lists that can follow have percentages too. */
    if (slice_starts(line, "Slow jitting") || slice_starts(line, "Benchmark:") ||
        slice_starts(line, "Total jit time"))
        report->part = in_report ? AFTER_ROWS : report->part;
    read_chatter(report, line);
    return true;
}

static double common_divisor(double a, double b)
{
    while (b >= 1) {
        double remainder = fmod(a, b);
        a = b;
        b = remainder;
    }
    return a;
}

/* The weight of one sample, or 0 when the report does not settle it. */
static double sample_weight(const Report *report)
{
    double samples = (double)report->process_samples;
    if (report->intervals_differ || report->interval)
        return report->intervals_differ ? 0 : (double)report->interval;
    /* It divides every weight, and a smaller divisor would need more samples than there were. */
    double divisor = 0;
    double smallest = INFINITY;
    for (size_t i = 0; i < report->rows.count; i++) {
        divisor = common_divisor(report->rows.items[i].weight, divisor);
        if (report->rows.items[i].weight > 0)
            smallest = MIN(smallest, report->rows.items[i].weight);
    }
    if (divisor >= 1 && smallest <= 100 * divisor && 2 * report->total_weight / divisor > samples)
        return divisor;
    return report->only_benchmark || samples == 0 ? 0 : report->total_weight / samples;
}

static void add_samples(Report *report)
{
    Export *export = &report->export;
    double unit = sample_weight(report);
    double listed = 0;
    double largest = 0;
    for (size_t i = 0; i < report->rows.count; i++) {
        const ReportRow *row = &report->rows.items[i];
        double weight = unit > 0 ? round(row->weight / unit) : row->weight;
        export_add_flat(export, row->frame, weight);
        listed += weight;
        largest = MAX(largest, weight);
    }
    /* The heading counts the whole process even when the rows do not. */
    double total = unit <= 0                ? report->total_weight
                   : report->only_benchmark ? report->total_weight / unit
                                            : (double)report->process_samples;
    export->left_out = MAX(round(total - listed), 0);
    if (export->left_out > 0)
        export_add_flat(export, export_left_out_frame(export, report->process, 0),
                        export->left_out);
    export->trace->ranked->unit = unit > 0 ? UNIT_SAMPLE : UNIT_UNKNOWN;
    export->trace->ranked->kind = report->counts_instructions ? MEASURE_UNSTATED : MEASURE_CPU;
    if (report->counts_instructions)
        EXPORT_NOTE(export, "export.not-time", "the samples count retired instructions, not time");
    if (unit > 0 && largest > LARGEST_EXACT_COUNT)
        EXPORT_NOTE(export, "export.rounded", "the report rounds its figures to four digits");
    if (report->only_benchmark)
        EXPORT_NOTE(export, "ire.benchmark-only",
                    "the rows cover only the benchmark's %s; the whole process had %s",
                    report->measured_intervals
                        ? show_counted((double)report->measured_intervals, "interval").text
                        : "intervals",
                    show_counted((double)report->process_samples, "sample").text);
}

static bool load(const Loading *loading, Error *error)
{
    Report report = {.export = export_begin(loading, "instructions-retired-explorer report")};
    Export *export = &report.export;
    export->trace->ranked->aggregated = true;
    bool ok = true;
    Slice line;
    while (ok && line_reader_next_filled(&export->lines, &line))
        ok = read_line(&report, slice_trim(line), error);
    ok = export_end_of_lines(export, ok, error);
    if (ok && report.part == BEFORE_REPORT)
        ok = line_error(error, export->lines.number,
                        "the report ends before its \"Samples for\" line; run the tool again "
                        "with the -process or -pid of a process that has samples");
    if (ok)
        add_samples(&report);
    if (report.part != AFTER_ROWS)
        export_doubt_last_line(export);
    text_free(&report.group);
    ARRAY_FREE(report.rows);
    return export_finish(export, ok);
}

const Format ire_format = {"instructions-retired-explorer", recognise, load};
