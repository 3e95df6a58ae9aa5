#pragma once

#include "views/page/view.h"

extern const View cost_view;
extern const Option OPTION_COST_CALLERS, OPTION_COST_CALLEES;

typedef enum { COST_AS_LIST, COST_AS_TREE, COST_AS_CALLERS, COST_AS_CALLEES } CostMode;

/* Leads from another pane to this one, with nothing filtered or grouped. `method` is the row to
 * select, or whose callers or callees to show; it may be NULL otherwise. */
void cost_jump(Jump *jump, CostMode mode, const char *method);
