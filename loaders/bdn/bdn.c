#include "loaders/bdn/bdn.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "loaders/bdn/cases.h"
#include "loaders/io/scan.h"
#include "model/core/number.h"

/* The title and the start of the host's description lie within this many bytes. */
enum { OPENING_BYTES = 1024 };

/* Cut before the host's description: what there is agrees with {"Title":"...","HostEnviron... */
static bool is_cut_opening(Slice head)
{
    static const char opening[] = "{\"Title\":\"*\",\"HostEnvironmentInfo\":";
    const char *wanted = opening;
    for (size_t at = 0; at < head.len; at++) {
        char c = head.data[at];
        if (*wanted == '*' && c == '"')
            wanted++;
        if (*wanted == '*' || (c && strchr(" \t\r\n", c)))
            continue;
        if (!*wanted || c != *wanted++)
            return false;
    }
    return head.len < OPENING_BYTES && wanted > opening + 2;
}

/* A lost quote or brace hides the keys from a scan, but not the words in their usual order. */
static bool is_broken_opening(Slice head)
{
    head = slice_until(head, OPENING_BYTES);
    if (slice_starts(head, "//") || slice_starts(head, "/*"))
        head = slice_from(head, slice_find(head, "{"));
    Slice before_title = slice_until(head, slice_find(head, "Title"));
    Slice before_host = slice_until(head, slice_find(head, "HostEnvironmentInfo"));
    bool names_host = before_host.len < head.len && slice_has(before_host, "\"");
    return before_title.len < 24 && !slice_has(before_title, ":") &&
           !slice_has(before_title, "[") &&
           (slice_has(head, "\"BenchmarkDotNetCaption\"") ||
            (names_host && !slice_has(slice_from(before_host, before_title.len), "{")));
}

static bool recognise(Slice bytes)
{
    Text storage = {0};
    Slice head = json_head(bytes, &storage);
    bool is_report = json_head_has_key(head, "HostEnvironmentInfo") ||
                     (json_head_has_key(head, "Benchmarks") &&
                      (slice_has(head, "\"MethodTitle\"") || slice_has(head, "\"DisplayInfo\""))) ||
                     is_cut_opening(head) || is_broken_opening(head);
    text_free(&storage);
    return is_report;
}

/* A title ends in -yyyyMMdd-HHmmss; that of a joined run in -yyyy-MM-dd-HH-mm-ss. */
static bool date_of_title(const char *title, int64_t *date)
{
    static const char *const shapes[] = {"00000000-000000", "0000-00-00-00-00-00"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t len = strlen(shapes[i]);
        if (strlen(title) < len)
            continue;
        const char *stamp = title + strlen(title) - len;
        int64_t digits = 0;
        size_t at = 0;
        for (; at < len &&
               (shapes[i][at] == '-' ? stamp[at] == '-' : stamp[at] >= '0' && stamp[at] <= '9');
             at++)
            digits = stamp[at] == '-' ? digits : digits * 10 + (stamp[at] - '0');
        struct tm stated = {.tm_year = (int)(digits / 10000000000) - 1900,
                            .tm_mon = (int)(digits / 100000000 % 100) - 1,
                            .tm_mday = (int)(digits / 1000000 % 100),
                            .tm_hour = (int)(digits / 10000 % 100),
                            .tm_min = (int)(digits / 100 % 100),
                            .tm_sec = (int)(digits % 100)};
        struct tm valid = stated;
        *date = timegm(&valid);
        if (at == len && *date > 0 && valid.tm_mon == stated.tm_mon &&
            valid.tm_hour == stated.tm_hour)
            return true;
    }
    return false;
}

static void read_date(const Loading *loading, BenchReport *report)
{
    const Origin *origin = loading->origin;
    bool in_archive = loading->input->name != loading->input->path;
    if (date_of_title(report->title, &report->date)) {
        report->date_source = DATE_FROM_TITLE;
    } else if (S_ISREG(origin->seen.st_mode) && !in_archive) {
        report->date = origin->seen.st_mtime;
        report->date_source = DATE_FROM_FILE;
    } else {
        report->date = 0;
    }
}

static void read_host(const cJSON *host, BenchReport *report)
{
    Arena *arena = &report->arena;
    const char *processor = json_text(host, "ProcessorName");
    const char *runtime = json_text(host, "RuntimeVersion");
    report->version = arena_strdup(arena, json_text(host, "BenchmarkDotNetVersion"));
    report->os = arena_strdup(arena, json_text(host, "OsVersion"));
    report->architecture = arena_strdup(arena, json_text(host, "Architecture"));
    report->processor = arena_strdup(
        arena, *processor ? processor : json_text(json_member(host, "ProcessorName"), "Value"));
    report->runtime = arena_strdup(arena, *runtime ? runtime : json_text(host, "ClrVersion"));
    report->cores = json_number(host, "LogicalCoreCount");
    if (isnan(report->cores))
        report->cores = json_number(host, "ProcessorCount");
    report->is_debug = strcasecmp(json_text(host, "Configuration"), "DEBUG") == 0 ||
                       cJSON_IsTrue(json_member(host, "HasAttachedDebugger"));
}

void bdn_finish_report(const Loading *loading)
{
    Input *input = loading->input;
    read_date(loading, input->bench);
    const BenchReport *report = input->bench;
    size_t failed = 0;
    bool is_debug = report->is_debug;
    for (size_t i = 0; i < report->cases.count; i++) {
        failed += !report->cases.items[i].launch_count;
        is_debug |= report->cases.items[i].job->is_debug;
    }
    if (is_debug)
        notes_add(&input->notes, &input->arena, "bench.debug",
                  "measured in a debug build or under a debugger; run it again with -c Release");
    if (failed)
        notes_add(&input->notes, &input->arena, "bench.failed",
                  "%s failed and left no times; the BenchmarkDotNet log says why",
                  show_counted((double)failed, "benchmark").text);
    if (!report->cases.count)
        notes_add(&input->notes, &input->arena, "bench.empty",
                  "the report has no benchmarks; check the --filter of the BenchmarkDotNet run");
}

static bool load(const Loading *loading, Error *error)
{
    Input *input = loading->input;
    BenchReport *report = input->bench = xcalloc(1, sizeof *report);
    report->title = "";
    read_host(NULL, report);
    LineReader lines = line_reader_open(loading->source);
    JsonStream stream = json_stream_open(&lines, error);
    bool has_cases = false;
    for (bool in = json_stream_enter(&stream, '{'); in && json_stream_next(&stream);) {
        if (json_stream_at(&stream, "Title")) {
            const char *title = cJSON_GetStringValue(json_stream_value(&stream));
            report->title = arena_strdup(&report->arena, title ? title : "");
        } else if (json_stream_at(&stream, "HostEnvironmentInfo")) {
            read_host(json_stream_value(&stream), report);
        } else if (json_stream_at(&stream, "Benchmarks") && !has_cases &&
                   json_stream_enter(&stream, '[')) {
            has_cases = true;
            bdn_read_cases(&stream, report);
        }
    }
    bool ok =
        json_stream_close(&stream) &&
        (has_cases || error_set(error, "the report has no Benchmarks array; export it again with "
                                       "--exporters json"));
    line_reader_free(&lines);
    input->format_detail = arena_printf(&input->arena, "BenchmarkDotNet%s%s",
                                        *report->version ? " " : "", report->version);
    bdn_finish_report(loading);
    return ok;
}

const Format bdn_format = {"benchmarkdotnet", recognise, load};
