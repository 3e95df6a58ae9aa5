/* The summary as Markdown, with the description of the machine above it; also as copied from the
 * console. */
#include "loaders/bdn/summary_table.h"
#include "loaders/io/scan.h"

/* Each job adds a line to the description. */
enum { MOST_LINES_ABOVE = 60 };

typedef struct {
    SummaryTable table;
    LineReader lines;
    TextRow row;
    Text unescaped;
    bool after_version;
} Markdown;

/* Bold marks the first row of a group. */
static void unescape(Slice line, Text *out)
{
    static const char *const escapes[][2] = {{"**", ""},    {"&#39;", "'"}, {"&quot;", "\""},
                                             {"&lt;", "<"}, {"&gt;", ">"},  {"&amp;", "&"}};
    text_clear(out);
    while (line.len) {
        size_t i = *line.data == '*' || *line.data == '&' ? 0 : COUNT_OF(escapes);
        while (i < COUNT_OF(escapes) && !slice_take_prefix(&line, escapes[i][0]))
            i++;
        text_append(out, i < COUNT_OF(escapes) ? escapes[i][1] : line.data,
                    i < COUNT_OF(escapes) ? strlen(escapes[i][1]) : 1);
        line = slice_from(line, i == COUNT_OF(escapes));
    }
}

static void split_at(TextRow *row, Slice line, const char *bar)
{
    row->cells.count = 0;
    while (line.len) {
        Slice cell = slice_trim(slice_take_until(&line, bar));
        ARRAY_PUSH(row->cells, (TextCell){cell, cell});
    }
}

/* A bar in a value is not escaped, but one between cells has a blank before it. */
static void split(Markdown *markdown, Slice line, size_t columns)
{
    unescape(slice_trim(line), &markdown->unescaped);
    line = text_slice(&markdown->unescaped);
    slice_take_prefix(&line, "|");
    split_at(&markdown->row, line, " |");
    if (markdown->row.cells.count != columns)
        split_at(&markdown->row, line, "|");
}

static bool is_rule(Slice line)
{
    for (size_t i = 0; i < line.len; i++)
        if (!strchr("|-: \t", line.data[i]))
            return false;
    return true;
}

static bool is_header(Markdown *markdown, Slice line)
{
    if (!slice_has(line, "|"))
        return false;
    split(markdown, line, 0);
    return summary_table_is_header(&markdown->row);
}

static const char *kept(Markdown *markdown, Slice text)
{
    text = slice_trim(text);
    return arena_copy(&markdown->table.report->arena, text.data, text.len);
}

/* "BenchmarkDotNet v0.15.8, Linux Debian 12", then the processor, the runtimes and the settings. */
static void describe(Markdown *markdown, Slice line)
{
    BenchReport *report = markdown->table.report;
    bool after_version = markdown->after_version;
    line = slice_trim(line);
    markdown->after_version = slice_take_prefix(&line, "BenchmarkDotNet v") ||
                              slice_take_prefix(&line, "BenchmarkDotNet=v");
    if (markdown->after_version) {
        report->version = kept(markdown, slice_take_until(&line, ","));
        slice_take_prefix(&line, " OS=");
        report->os = kept(markdown, line);
    } else if (after_version) {
        slice_take_prefix(&line, "Processor=");
        report->processor = kept(markdown, slice_take_until(&line, ", "));
    } else if (slice_take_prefix(&line, "[Host]")) {
        report->is_debug |= slice_has(line, " DEBUG") || slice_has(line, "[AttachedDebugger]");
        slice_take_until(&line, ":");
        report->runtime = kept(markdown, slice_until(line, slice_find(line, "), ") + 1));
    } else if (slice_take_prefix(&line, "Job=")) {
        markdown->table.job = kept(markdown, slice_take_until(&line, "  "));
    }
    report->is_debug |= slice_has(line, "BuildConfiguration=Debug");
}

/* The log of a run has the table too, but far below lines that start with slashes. */
static bool find_header(Markdown *markdown)
{
    Slice line;
    for (int above = 0;
         above <= MOST_LINES_ABOVE && line_reader_next_filled(&markdown->lines, &line); above++) {
        if (is_header(markdown, line))
            return true;
        if (slice_starts(line, "// ") && !slice_has(line, "Summary"))
            break;
        if (markdown->table.report)
            describe(markdown, line);
    }
    return false;
}

static void free_markdown(Markdown *markdown)
{
    line_reader_free(&markdown->lines);
    text_row_free(&markdown->row);
    text_free(&markdown->unescaped);
}

static bool recognise(Slice head)
{
    Markdown markdown = {.lines = line_reader_of_bytes(head)};
    Slice line;
    bool found =
        find_header(&markdown) && line_reader_next_filled(&markdown.lines, &line) && is_rule(line);
    free_markdown(&markdown);
    return found;
}

static bool read_rows(Markdown *markdown, Error *error)
{
    LineReader *lines = &markdown->lines;
    size_t columns = markdown->row.cells.count;
    for (Slice line; line_reader_next_filled(lines, &line);) {
        if (is_rule(line) || !slice_has(line, "|"))
            continue;
        if (is_header(markdown, line))
            return line_error(error, lines->number,
                              "a second table starts here; put each in a file of its own");
        split(markdown, line, columns);
        if (markdown->row.cells.count != columns)
            return line_error(error, lines->number,
                              "%zu cells where the header has %zu; complete or remove the line",
                              markdown->row.cells.count, columns);
        if (!summary_table_add_row(&markdown->table, &markdown->row, lines->number, error))
            return false;
    }
    return line_reader_check(lines, error);
}

static bool load(const Loading *loading, Error *error)
{
    Markdown markdown = {summary_table_begin(loading, "BenchmarkDotNet Markdown"),
                         .lines = line_reader_open(loading->source)};
    bool ok =
        (find_header(&markdown) || error_set(error, "the header is cut; copy the file again")) &&
        summary_table_set_header(&markdown.table, &markdown.row, markdown.lines.number, error) &&
        read_rows(&markdown, error);
    free_markdown(&markdown);
    return summary_table_finish(&markdown.table, ok, error);
}

const Format bdn_markdown_format = {"benchmarkdotnet-markdown", recognise, load};
