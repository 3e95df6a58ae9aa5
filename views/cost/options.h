/* The options, and the ways that lead here from other pages. */
#pragma once

#include "views/page/options.h"
#include "views/page/page.h"

#define COST_COMMAND "cost"

extern const Option OPTION_COST_TREE, OPTION_COST_BOTTOM_UP, OPTION_COST_FLAME;
extern const Option OPTION_COST_THREADS, OPTION_COST_PROCESSES, OPTION_COST_CALLERS;
extern const Option OPTION_COST_CALLEES, OPTION_COST_FOLD, OPTION_COST_HIDE, OPTION_COST_GROUP;
extern const Option OPTION_COST_WAITS, OPTION_COST_MEASURE, OPTION_CENTER, OPTION_REPLICATES;
extern const Option OPTION_COST_LINES, OPTION_MIN_SHARE, OPTION_MAX_UNRESOLVED;
extern const Option OPTION_COST_MINE, OPTION_COST_INCLUSIVE;

typedef enum { COST_AS_LIST, COST_AS_TREE, COST_AS_CALLERS, COST_AS_CALLEES } CostMode;

extern const Option *const cost_modes[]; /* each gives other rows; ends with NULL */

bool cost_asks_for_neighbours(const Query *query);
bool cost_asks_for_estimate(const Query *query);
void cost_leave_modes(Query *query); /* back to the flat list */
/* Leads from another pane to this one, with nothing filtered or grouped. `method` is the row to
 * select, or whose callers or callees to show; it may be NULL otherwise. */
void cost_jump(Jump *jump, CostMode mode, const char *method);
/* From a method in any pane to its source lines, and from those back to the list. */
bool cost_toggle_lines(const Page *page, RowId row, Jump *jump, Text *message);
#define COST_LINES_KEY                                                                             \
    {                                                                                              \
        MEANS_SOURCE, KEY_ACTS, .hinted = true, .help = "the method's cost by source line",        \
                                .act = cost_toggle_lines, .drills = true                           \
    }
/* Leads to the benchmark's cost tree. */
void cost_jump_to_benchmark(Jump *jump, const char *label);
