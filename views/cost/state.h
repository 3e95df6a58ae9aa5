/* What the parts of the cost view share. */
#pragma once

#include "model/cost/branches.h"
#include "model/cost/lock_owners.h"
#include "model/cost/profile.h"
#include "model/cost/tallies.h"
#include "views/cost/view.h"

#define COST_LACKS_TRACE                                                                           \
    "No trace is loaded. Open a .nettrace or .etl file, an export of one, perf script text or "    \
    "folded stacks."

typedef enum { ROW_CENTER, ROW_VERSION, ROW_BRANCH } CostRowKind;

typedef struct {
    double work;
    uint64_t switches;
    int64_t running;
} ProcessCost;

typedef struct {
    CallTree tree;
    Branches branches;
    CostProfile profile;       /* the subject's */
    ProcessCost *processes;    /* only for their list */
    ThreadTimes *thread_times; /* likewise */
    Tallies tallies;           /* only for a measure of events */
    LockOwners owners;         /* only for lock contention */
    bool shows_waits;
    bool unrecorded[SIDE_COUNT]; /* it may lack its events, so its amounts are unknown and not 0 */
    bool same_unit;              /* amounts of the two sides can be subtracted */
    IdList centers;              /* the flat list, by name */
    VersionId *first_version, *next_version; /* the subject's versions of each center */
} CostState;

extern const ViewKey cost_keys[];

static inline RowId cost_row(CostRowKind kind, size_t index)
{
    return map_pair(kind, (uint32_t)index);
}

static inline CostRowKind cost_row_kind(RowId row)
{
    return (CostRowKind)(row >> 32);
}

static inline bool cost_has_baseline(const CostState *state)
{
    return state->tree.sides[SIDE_BASE].trace != NULL;
}

/* Then its rows are the labels, and open into their stacks. */
static inline bool cost_lists_labels(const Page *page)
{
    return ((const CostState *)page->state)->tree.centers.grouping == GROUP_BY_LABEL &&
           !query_has_any(&page->query, cost_modes);
}

/* A tree is about totals, and a list about self unless it is asked otherwise. */
static inline bool cost_goes_by_total(const Page *page)
{
    return page->is_tree || query_has(&page->query, &OPTION_COST_INCLUSIVE);
}

CenterId cost_row_center(const CostState *state, RowId row);
Cost cost_row_cost(const CostState *state, RowId row);
/* How the row's own frames were compiled. Returns the sum. */
double cost_row_kinds(const CostState *state, RowId row, double by_kind[CODE_KIND_COUNT]);
double cost_share(const CostState *state, const double weights[SIDE_COUNT], int side);
double cost_share_change(const CostState *state, const double weights[SIDE_COUNT]);
VersionId cost_center_hottest_frame(const CostState *state, CenterId center); /* or NO_ID */
/* Why a marked row has no method's name; NULL for other rows. */
const char *cost_center_cause(const CostState *state, const Center *center);
void cost_add_points(Text *out, double share_change); /* +3.2 */

/* Each gives the page its rows. */
void cost_list_centers(Page *page, CostState *state);
void cost_list_branches(Page *page, CostState *state);
void cost_list_threads(Page *page, CostState *state, const Scope *scope);
void cost_list_processes(Page *page, CostState *state);

void cost_add_columns(Page *page);
void cost_detail(const Page *page, RowId row, Lines *out);
bool cost_open_row(const Page *page, RowId row, Jump *jump);
/* The summary, the headline, the timeline and the findings. */
void cost_summarise(Page *page, const CostState *state, const Scope *scope);
Cell cost_total_cell(const CostSide *side); /* unknown when its events were not recorded */
const char *cost_amount_title(const Measure *measure); /* "Samples", "Bytes" */
Shown cost_show_amount(const Measure *measure, double amount);
Cell cost_amount_cell(const Page *page, double amount, Text *scratch); /* in the measure's unit */
const char *cost_describe_amount(const Measure *measure, double amount,
                                 Arena *arena); /* "2.24 s" */
/* Follows the line "100% is", and adds nothing to another measure. */
void cost_qualify_blocked_time(Lines *lines, const Measure *measure);
const char *cost_explain_no_samples(Page *page, const Trace *trace, const Measure *measure);

/* These are only for a measure of events. */
void cost_add_event_columns(Page *page);
void cost_describe_events(const CostState *state, CenterId center, Lines *out);
void cost_add_event_facts(Page *page, const CostState *state);
/* Each starts the line "100% is". */
void cost_add_event_amount(Lines *lines, const Measure *measure, double amount, bool is_apart);
void cost_add_event_total(Page *page, const CostState *state);
void cost_add_event_lines(Page *page, const CostState *state);
