/* PerfView's saved stacks, as XML or JSON, and its totals by name. */
#pragma once

#include "loaders/format.h"

extern const Format perfview_xml_format;
extern const Format perfview_json_format;
extern const Format perfview_csv_format;
