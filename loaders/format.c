#include "loaders/format.h"

#include "loaders/bdn/bdn.h"
#include "loaders/bdn/summary_table.h"
#include "loaders/counters/counters.h"
#include "loaders/cse/journal.h"
#include "loaders/cse/table.h"
#include "loaders/etl/etl.h"
#include "loaders/folded/folded.h"
#include "loaders/gcdump/gcdump.h"
#include "loaders/harness/results.h"
#include "loaders/ire/ire.h"
#include "loaders/native/symbols.h"
#include "loaders/nettrace/nettrace.h"
#include "loaders/perf/perf_data.h"
#include "loaders/perf/perf_script.h"
#include "loaders/perfview/perfview.h"
#include "loaders/pgo/pgo.h"
#include "loaders/pprof/pprof.h"
#include "loaders/speedscope/speedscope.h"
#include "loaders/timing/timing.h"
#include "loaders/wpa/wpa.h"
#include "loaders/xperf/xperf.h"

static const Format *const formats[] = {
    &nettrace_format,      &etl_format,          &mibc_format,
    &pgo_text_format,      &harness_format,      &cse_journal_format,
    &cse_table_format,     &bdn_format,          &perfview_xml_format,
    &perfview_json_format, &speedscope_format,   &chromium_format,
    &counters_json_format, &counters_csv_format, &bdn_csv_format,
    &bdn_markdown_format,  &xperf_dumper_format, &xperf_profile_format,
    &ire_format,           &perfview_csv_format, &wpa_format,
    &timing_format,        &perf_script_format,  &folded_format,
    &pdb_format,           &pe_format,           &linker_map_format,
    &gcdump_format,        &perf_data_format,    &pprof_format,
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
