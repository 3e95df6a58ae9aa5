#include "loaders/format.h"

#include <string.h>

#include "loaders/bdn/bdn.h"
#include "loaders/cse/journal.h"
#include "loaders/cse/table.h"
#include "loaders/etl/etl.h"
#include "loaders/folded/folded.h"
#include "loaders/harness/results.h"
#include "loaders/io/scan.h"
#include "loaders/io/text_table.h"
#include "loaders/ire/ire.h"
#include "loaders/native/symbols.h"
#include "loaders/nettrace/nettrace.h"
#include "loaders/perf/perf_script.h"
#include "loaders/perfview/perfview.h"
#include "loaders/pgo/pgo.h"
#include "loaders/study/study.h"
#include "loaders/timing/timing.h"
#include "loaders/wpa/wpa.h"
#include "loaders/xperf/xperf.h"
#include "model/cse_plan.h"
#include "model/harness.h"

static const Format *const formats[] = {
    &nettrace_format,     &etl_format,           &mibc_format,         &pgo_text_format,
    &harness_format,      &cse_journal_format,   &cse_table_format,    &bdn_format,
    &perfview_xml_format, &perfview_json_format, &xperf_dumper_format, &xperf_profile_format,
    &ire_format,          &perfview_csv_format,  &wpa_format,          &timing_format,
    &perf_script_format,  &folded_format,        &pdb_format,          &pe_format,
    &linker_map_format,
};

/* Files that are easily taken for ours. */
static const struct {
    size_t offset;
    const char *magic, *refusal;
} lookalikes[] = {
    {0, "PERFILE2",
     "this is perf's binary format; convert it with: perf script -i FILE > FILE.txt"},
    {0, "BSJB",
     "this is a portable PDB, which describes IL and no native code; clrlens needs none"},
    {0, "7z\xbc\xaf", "this is a 7z archive; unpack it first"},
    {1, "7zXZ", "this is packed with xz; unpack it first, or pipe it: xz -dc FILE | clrlens -"},
    {0, "\x28\xb5\x2f\xfd",
     "this is packed with zstd; unpack it first, or pipe it: zstd -dc FILE | clrlens -"},
    {0, "```", "line 1: the text starts with a Markdown fence; remove that line and the last"},
    {0, "version https://git-lfs",
     "this is a Git LFS pointer, not the file itself; fetch it with: git lfs pull"},
};

const Format *format_recognise(Slice head)
{
    for (size_t i = 0; head.len && i < COUNT_OF(formats); i++)
        if (formats[i]->recognise(head))
            return formats[i];
    return NULL;
}

const Format *format_nth(size_t n)
{
    return n < COUNT_OF(formats) ? formats[n] : NULL;
}

const PartReader *format_part_reader(const Format *format)
{
    return format == &etl_format ? &etl_parts : NULL;
}

static bool is_tracerpt_header(const TextRow *row)
{
    return text_row_find(row, "Event Name") != NO_COLUMN &&
           text_row_find(row, "Clock-Time") != NO_COLUMN;
}

static bool is_json_below_comments(Slice head)
{
    bool has_comment = slice_starts(head, "//");
    while (slice_starts(head, "//"))
        head = slice_trim(slice_from(head, slice_find(head, "\n")));
    return has_comment && slice_starts(head, "{");
}

/* TraceEvent's serializer names the type of the first object, which tells its formats apart. */
static const char *refusal_of_serialized(Slice head)
{
    enum { FIRST_TYPE_BYTES = 128 };
    head = slice_until(head, FIRST_TYPE_BYTES);
    if (slice_has(head, "GCHeapDump"))
        return "this is a .gcdump file, which clrlens does not read; record the heap with: clrlens "
               "collect --profile gcdump";
    if (slice_has(head, "TraceLog"))
        return "this is TraceEvent's ETLX file; open the .etl or .nettrace file that it was made "
               "from";
    return "this is the NetPerf format of .NET Core 2, which clrlens does not read; record it "
           "again "
           "with .NET Core 3.0 or later";
}

const char *format_refusal(Slice head)
{
    if (!head.len)
        return "the file is empty; check that the recording or the copy finished";
    if (slice_starts(slice_from(head, 4), "!FastSerialization.1"))
        return refusal_of_serialized(head);
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (slice_starts(slice_from(head, lookalikes[i].offset), lookalikes[i].magic))
            return lookalikes[i].refusal;
    if (is_json_below_comments(head))
        return "line 1: this is not valid JSON, which has no comments; remove the comment";
    if (json_bytes_have_key(head, HARNESS_PLAN_KEY))
        return "this is a plan; run it with `clrlens harness PLAN -o DIR`, and open DIR";
    if (json_bytes_have_key(head, CSE_PLAN_KEY))
        return "this is a plan; run it with `clrlens experiment PLAN -o DIR`, and open DIR";
    if (study_recognise(head))
        return "this is a study; name its file, unpacked, so that its paths can be followed";
    if (text_table_recognise(head, is_tracerpt_header))
        return "this is tracerpt's CSV, which has addresses but no names; open the ETL file itself";
    return "byte 0: not a format that clrlens reads; `man 5 clrlens-formats` lists them";
}
