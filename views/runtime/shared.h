/* What the counters and the heap have in common. */
#pragma once

#include "views/page/inputs.h"
#include "views/page/page_inputs.h"
#include "views/runtime/view.h"

#define COUNTERS_COMMAND "counters"
#define HEAP_COMMAND "heap"

bool runtime_has_counters(const Input *input);
bool runtime_has_heap_dump(const Input *input);

/* As page_choose_sides, without the doubts that concern only methods and samples. */
bool runtime_choose_sides(Page *page, const char *lacking, Sides *sides, Error *error);
/* One flag for each process, by --process, in the page's arena. When none matches it is NULL, and
 * the page lacks an input. */
const bool *runtime_chosen_processes(Page *page, const Input *input, bool as_base);
/* The key that goes from one command to the other. */
bool runtime_switch(const Page *page, RowId row, Jump *jump, Text *message);
