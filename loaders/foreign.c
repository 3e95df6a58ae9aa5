#include "loaders/foreign.h"

#include "loaders/io/encoding.h"
#include "loaders/io/json.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/study/study.h"
#include "model/cse/plan.h"
#include "model/harness/harness.h"

#define OPEN_THE_TRACE "open the trace that it was made from"
#define USE_JSON_REPORT "run the benchmarks with --exporters json, and open that report"

static bool is_tracerpt_header(const TextRow *row)
{
    return text_row_find(row, "Event Name") != NO_COLUMN &&
           text_row_find(row, "Clock-Time") != NO_COLUMN;
}

static bool is_tracerpt(Slice head)
{
    return text_table_recognise(head, is_tracerpt_header);
}

static bool is_report_header(const TextRow *row)
{
    return text_row_find(row, "Method") != NO_COLUMN && text_row_find(row, "Job") != NO_COLUMN &&
           text_row_find(row, "Mean") != NO_COLUMN;
}

static bool is_report_table(Slice head)
{
    Slice table = slice_from(head, slice_find(head, "| Method "));
    return text_table_recognise(head, is_report_header) ||
           (!slice_starts(head, "#") && slice_has(slice_take_until(&table, "\n"), "| Mean "));
}

static bool is_counters_export(Slice head)
{
    return slice_has(slice_until(head, 64), "Timestamp,Provider,") ||
           json_bytes_have_key(head, "TargetProcess");
}

/* TraceEvent's serializer names the type of the first object, which tells its formats apart. */
static bool is_serialized(Slice head, const char *type)
{
    enum { FIRST_TYPE_BYTES = 128 };
    return slice_starts(slice_from(head, 4), "!FastSerialization.1") &&
           slice_has(slice_until(head, FIRST_TYPE_BYTES), type);
}

static bool is_gcdump(Slice head)
{
    return is_serialized(head, "GCHeapDump");
}

static bool is_etlx(Slice head)
{
    return is_serialized(head, "TraceLog");
}

static bool is_speedscope(Slice head)
{
    return json_bytes_have_key(head, "$schema") && slice_has(head, "speedscope.app/");
}

/* A protocol buffer has no mark, but a profile starts with its sample type: two small numbers. */
static bool is_pprof(Slice head)
{
    return head.len > 4 && head.data[0] == 0x0a && head.data[1] >= 4 && head.data[1] <= 8 &&
           head.data[2] == 0x08;
}

static const struct {
    /* Any one of these three tests. */
    bool (*is)(Slice head);
    const char *json_key;
    const char *magic;
    size_t offset;
    ForeignFile file;
} known[] = {
    {is_gcdump, .file = {"a .gcdump file, which clrlens does not read",
                         "record the heap with: clrlens collect --profile gcdump"}},
    {is_etlx,
     .file = {"TraceEvent's ETLX file", "open the .etl or .nettrace file that it was made from"}},
    {.magic = "!FastSerialization.1",
     4,
     {"the NetPerf format of .NET Core 2, which clrlens does not read",
      "record it again with .NET Core 3.0 or later"}},
    {.magic = "PERFILE2",
     0,
     {"perf's binary format", "convert it with: perf script -i FILE > FILE.txt"}},
    {.magic = "BSJB",
     0,
     {"a portable PDB, which describes IL and no native code",
      "for source lines, name it beside a trace with --symbols"}},
    {.magic = "MZ\x90", 0, {"a .NET assembly", "give it to `clrlens pgo` with --assemblies"}},
    {.magic = "\177ELF",
     0,
     {"a Linux program, library or core dump", "record a trace with `clrlens collect`"}},
    {.magic = "7z\xbc\xaf", 0, {"a 7z archive", "unpack it first"}},
    {.magic = "7zXZ",
     1,
     {"packed with xz", "unpack it first, or pipe it: xz -dc FILE | clrlens -"}},
    {.magic = "\x28\xb5\x2f\xfd",
     0,
     {"packed with zstd", "unpack it first, or pipe it: zstd -dc FILE | clrlens -"}},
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
    {is_speedscope, .file = {"a speedscope profile", OPEN_THE_TRACE, "speedscope"}},
    {is_pprof, .file = {"a pprof profile", OPEN_THE_TRACE, "pprof"}},
    {.json_key = "traceEvents", .file = {"a Chromium trace", OPEN_THE_TRACE}},
    {is_report_table, .file = {"a table that BenchmarkDotNet wrote", USE_JSON_REPORT}},
    {is_counters_export, .file = {"an export of dotnet-counters",
                                  "record them with: clrlens collect --profile counters"}},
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
