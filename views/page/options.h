/* The options that several views share. */
#pragma once

#include "views/page/query.h"

extern const Option OPTION_SUBJECT, OPTION_BASELINE;
extern const Option OPTION_FILTER, OPTION_RAW, OPTION_PLATFORM;
extern const Option OPTION_ASSEMBLIES, OPTION_OLD_ASSEMBLIES, OPTION_TRACED_CASE;
extern const Option OPTION_PROCESS, OPTION_THREAD, OPTION_FROM, OPTION_TO, OPTION_INTERVAL;
/* Every view takes these, which shape its rows. */
extern const Option OPTION_SORT, OPTION_REVERSE, OPTION_TOP, OPTION_DEPTH, OPTION_DETAIL;

#define SCOPE_OPTIONS &OPTION_PROCESS, &OPTION_THREAD, &OPTION_FROM, &OPTION_TO, &OPTION_INTERVAL

extern const Option *const scope_options[]; /* the same as a list, which ends with NULL */

/* For a change to other rows, which the order that was chosen does not suit. */
void options_forget_order(Query *query);
/* Leaves these modes, with their order, and turns `mode`, which may be NULL, on unless it was. */
void options_toggle_mode(Query *query, const Option *const *modes, const Option *mode);
