/* The views that show one subject each, in the order of the panes. The overview and a study
 * gather their verdicts. */
#pragma once

#include "views/bench/view.h"
#include "views/cost/view.h"
#include "views/coverage/view.h"
#include "views/cse/view.h"
#include "views/events/view.h"
#include "views/explain/view.h"
#include "views/hardware/view.h"
#include "views/harness/view.h"
#include "views/info/view.h"
#include "views/method/view.h"
#include "views/native/view.h"
#include "views/pgo/view.h"
#include "views/requests/view.h"
#include "views/runtime/view.h"

#define SUBJECT_VIEWS                                                                              \
    &explain_view, &method_view, &info_view, &coverage_view, &cost_view, &native_view,             \
        &symbols_view, &pgo_view, &bench_view, &cse_view, &events_view, &counters_view,            \
        &heap_view, &requests_view, &gc_view, &harness_view, &hardware_view
