#include "loaders/foreign.h"

#include "loaders/io/encoding.h"
#include "loaders/io/json.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/native/msf.h"
#include "loaders/study/study.h"
#include "model/cse/plan.h"
#include "model/harness/harness.h"

#define OPEN_THE_TRACE "open the trace that it was made from"
#define USE_A_REPORT "open the folder `results` of the run, which has its CSV or JSON report"
#define RECORD_A_TRACE "record a trace with `clrlens collect`"
#define DUMP_THE_HEAP                                                                              \
    "open it with `dotnet-dump analyze`, or record the heap of a running process with `clrlens "   \
    "collect --profile gcdump`"
#define GIVE_WITH_PDB                                                                              \
    "it names nothing by itself, so open the trace, with --symbols naming the folder that holds "  \
    "it and the player's PDB"
#define GIVE_WITH_PERF_DATA "it holds no samples, so put it beside its perf.data and open that"
#define LTTNG_TRACE                                                                                \
    {                                                                                              \
        "part of an LTTng trace, whose events clrlens does not read",                              \
            "record with `clrlens collect`, or let perfcollect take perf's samples too"            \
    }

static bool is_tracerpt_header(const TextRow *row)
{
    return text_row_find(row, "Event Name") != NO_COLUMN &&
           text_row_find(row, "Clock-Time") != NO_COLUMN;
}

static bool is_tracerpt(Slice head)
{
    return text_table_recognise(head, is_tracerpt_header);
}

static bool is_measurements_header(const TextRow *row)
{
    return text_row_find(row, "Measurement_IterationMode") != NO_COLUMN;
}

static bool is_measurements(Slice head)
{
    return text_table_recognise(head, is_measurements_header);
}

/* Whether the text, past a mark and blanks, starts with a tag and soon has these words. */
static bool is_markup(Slice head, const char *words)
{
    enum { OPENING_BYTES = 1024 };
    Text storage = {0};
    Slice text = json_head(slice_until(head, OPENING_BYTES), &storage);
    bool found = slice_starts(text, "<") && slice_has(text, words);
    text_free(&storage);
    return found;
}

static bool is_html(Slice head)
{
    return is_markup(head, "<html") || is_markup(head, "<HTML") ||
           is_markup(head, "<!DOCTYPE html") || is_markup(head, "<!doctype html");
}

static bool is_html_report(Slice head)
{
    return is_html(head) && slice_has(head, "BenchmarkDotNet") && slice_has(head, "<th>Mean");
}

static bool is_xml_report(Slice head)
{
    return is_markup(head, "<HostEnvironmentInfo>");
}

static bool is_svg(Slice head)
{
    return is_markup(head, "<svg");
}

static bool is_core_dump(Slice head)
{
    enum { ELF_TYPE_AT = 16, MACH_TYPE_AT = 12, CORE = 4 };
    return head.len > ELF_TYPE_AT &&
           ((slice_starts(head, "\177ELF") && head.data[ELF_TYPE_AT] == CORE) ||
            (slice_starts(head, "\xcf\xfa\xed\xfe") && head.data[MACH_TYPE_AT] == CORE));
}

/* Symbol, managed name and assembly, between tabs. */
static bool is_method_map(Slice head)
{
    Slice line = slice_take_until(&head, "\n");
    Slice symbol = slice_take_until(&line, "\t");
    return slice_has(symbol, "_m") && !slice_has(symbol, " ") &&
           slice_has(slice_take_until(&line, "\t"), "::") && line.len;
}

static bool is_line_map(Slice head)
{
    Text storage = {0};
    Slice text = json_head(head, &storage);
    bool found = slice_take_prefix(&text, "{") &&
                 slice_ends(slice_until(text, slice_find(text, ".cpp\"") + 4), ".cpp") &&
                 slice_find(text, ".cpp\"") < slice_find(text, "{");
    text_free(&storage);
    return found;
}

/* Address, size and name. */
static bool is_perf_map(Slice head)
{
    enum { SHORTEST_ADDRESS = 8 };
    Slice line = slice_take_until(&head, "\n");
    Slice address = scan_word(&line);
    uint64_t number = 0;
    return address.len >= SHORTEST_ADDRESS && scan_hex(address, &number) &&
           scan_hex(scan_word(&line), &number) && scan_word(&line).len;
}

static bool is_top_functions(Slice head)
{
    return slice_starts(head, "Top ") && slice_has(slice_until(head, 32), " Functions (");
}

static bool is_heap_report(Slice head)
{
    return slice_has(slice_until(head, 64), "  GC Heap bytes");
}

/* TraceEvent's serializer names the type of the first object, which tells its formats apart. */
static bool is_serialized(Slice head, const char *type)
{
    enum { FIRST_TYPE_BYTES = 128 };
    return slice_starts(slice_from(head, 4), "!FastSerialization.1") &&
           slice_has(slice_until(head, FIRST_TYPE_BYTES), type);
}

static bool is_etlx(Slice head)
{
    return is_serialized(head, "TraceLog");
}

/* In a folder with nothing to read, the earliest of these is named. */
static const struct {
    /* Any one of these three tests. */
    bool (*is)(Slice head);
    const char *json_key;
    const char *magic;
    size_t offset;
    ForeignFile file;
} known[] = {
    {.magic = "\x57\x1d\xd1\x75", 0, LTTNG_TRACE},
    {.magic = "\xc1\x1f\xfc\xc1", 0, LTTNG_TRACE},
    {.magic = "/* CTF 1.", 0, LTTNG_TRACE},
    {is_method_map, .file = {"IL2CPP's map of methods", GIVE_WITH_PDB, true}},
    {is_line_map, .file = {"IL2CPP's map of lines", GIVE_WITH_PDB, true}},
    {is_perf_map, .file = {"a perf map", GIVE_WITH_PERF_DATA, true}},
    {.magic = "DTiJ", 0, {"a jitdump file", GIVE_WITH_PERF_DATA, true}},
    {.magic = "MDMP", 0, {"a Windows memory dump, which clrlens does not read", DUMP_THE_HEAP}},
    {is_core_dump, .file = {"a memory dump, which clrlens does not read", DUMP_THE_HEAP}},
    {.magic = MSFZ_START, 0, {"a compressed (MSFZ) PDB", MSFZ_NEXT_STEP}},
    {is_etlx,
     .file = {"TraceEvent's ETLX file", "open the .etl or .nettrace file that it was made from"}},
    {.magic = "!FastSerialization.1",
     4,
     {"the NetPerf format of .NET Core 2, which clrlens does not read",
      "record it again with .NET Core 3.0 or later"}},
    {.magic = "BSJB",
     0,
     {"a portable PDB, which describes IL and no native code",
      "for source lines, name it beside a trace with --symbols"}},
    {.magic = "MZ\x90", 0, {"a .NET assembly", "give it to `clrlens pgo` with --assemblies"}},
    {.magic = "\177ELF", 0, {"a Linux program or library", RECORD_A_TRACE}},
    {.magic = "\xcf\xfa\xed\xfe", 0, {"a macOS program or library", RECORD_A_TRACE}},
    {.magic = "7z\xbc\xaf", 0, {"a 7z archive", "unpack it first"}},
    {.magic = "Rar!\x1a", 0, {"a RAR archive", "unpack it first"}},
    {.magic = "MSCF",
     0,
     {"a cabinet, such as a .pd_ or an older .diagsession", "unpack it first, with cabextract"}},
    {.magic = "ElfFile",
     0,
     {"a Windows event log, which holds no samples", "record with `wpr -start CPU`"}},
    {.magic = "\001ZPM",
     0,
     {"a log of Mono's old profiler", "read it with mprof-report, or " RECORD_A_TRACE}},
    {.magic = LFS_POINTER_START,
     0,
     {"a Git LFS pointer, not the file itself", "fetch it with: git lfs pull"}},
    {.magic = "; Assembly listing for method",
     0,
     {"a JIT listing", "open the results folder that it is in"}},
    {.json_key = HARNESS_PLAN_KEY,
     .file = {"a plan", "run it with `clrlens harness PLAN -o DIR`, and open DIR"}},
    {.json_key = CSE_PLAN_KEY,
     .file = {"a plan", "run it with `clrlens experiment PLAN -o DIR`, and open DIR"}},
    {study_recognise,
     .file = {"a study", "name its file, unpacked, so that its paths can be followed"}},
    {is_tracerpt,
     .file = {"tracerpt's CSV, which has addresses but no names", "open the ETL file itself"}},
    {.json_key = "traceEvents",
     .file = {"a Chromium trace that `dotnet-trace convert` did not write",
              "open it in Perfetto, or " RECORD_A_TRACE}},
    {.json_key = "nodes",
     .file = {"a profile of a browser or of Node",
              "open it in the browser's own tools, or " RECORD_A_TRACE}},
    {is_html_report, .file = {"BenchmarkDotNet's HTML report", USE_A_REPORT}},
    {is_xml_report, .file = {"BenchmarkDotNet's XML report", USE_A_REPORT}},
    {is_measurements, .file = {"BenchmarkDotNet's list of measurements", USE_A_REPORT}},
    {.magic = "// Validating benchmarks", 0, {"the log of a BenchmarkDotNet run", USE_A_REPORT}},
    {is_html, .file = {"an HTML page", "if it is a report, open what it was made from; if it is a "
                                       "download, fetch the raw file"}},
    {is_svg, .file = {"a picture, such as a flame graph",
                      "open the trace or the folded stacks that it was made from"}},
    {is_top_functions, .file = {"the output of `dotnet-trace report`", OPEN_THE_TRACE}},
    {is_heap_report,
     .file = {"the output of `dotnet-gcdump report`", "open the .gcdump file itself"}},
};

const ForeignFile *foreign_file_of(Slice head)
{
    for (size_t i = 0; head.len && i < COUNT_OF(known); i++)
        if (known[i].is         ? known[i].is(head)
            : known[i].json_key ? json_bytes_have_key(head, known[i].json_key)
                                : slice_starts(slice_from(head, known[i].offset), known[i].magic))
            return &known[i].file;
    return NULL;
}

static bool is_json_below_comments(Slice head)
{
    bool has_comment = slice_starts(head, "//");
    while (slice_starts(head, "//"))
        head = slice_trim(slice_from(head, slice_find(head, "\n")));
    return has_comment && slice_starts(head, "{");
}

bool foreign_refuse(Slice head, Error *error)
{
    const ForeignFile *file = foreign_file_of(head);
    if (!head.len)
        return error_set(error, "the file is empty; check that the recording or the copy finished");
    if (is_json_below_comments(head))
        return error_set(
            error, "line 1: this is not valid JSON, which has no comments; remove the comment");
    if (file)
        return error_set(error, "this is %s; %s", file->description, file->next_step);
    if (encoding_lacks_mark(head))
        return error_set(error, ENCODING_MARK_MISSING);
    if (slice_starts(head, "```"))
        return error_set(
            error, "line 1: the text starts with a Markdown fence; remove that line and the last");
    return error_set(error,
                     "byte 0: not a format that clrlens reads; `man 5 clrlens-formats` lists them");
}
