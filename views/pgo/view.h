#pragma once

#include "model/pgo/audit.h"
#include "views/page/view.h"
#include "views/pgo/options.h"

extern const View pgo_view;

/* For the info view: a few words, and lines of facts. */
void pgo_summarise_profile(const Input *input, Text *out);
void pgo_describe_profile(const Input *input, Lines *out);
void pgo_add_point(const Audit *audit, const Point *point, bool in_full, Text *out);

/* The updates that the query names: of a pin, of the subject's file in git, or else the loaded
 * profiles as a series. Their texts last as long as the page and the history. */
bool pgo_find_history(Page *page, ProfileHistory *history, Error *error);
