/* What the lists of the Runtime pane have in common. */
#pragma once

#include "model/runtime/topics.h"
#include "views/page/inputs.h"
#include "views/page/page_inputs.h"
#include "views/runtime/view.h"

bool runtime_has_counters(const Input *input);
bool runtime_has_heap_dump(const Input *input);
bool runtime_has_collections(const Input *input);
bool runtime_has_requests(const Input *input);

/* As page_choose_sides, without the doubts that concern only methods and samples. On screen it
 * starts the headline with the names of the lists, so call it first. */
bool runtime_choose_among(Page *page, InputTest suits, const char *lacking, Sides *sides,
                          Error *error);
bool runtime_choose_sides(Page *page, const char *lacking, Sides *sides,
                          Error *error); /* by the view's test */
/* topic_explain_absence as a sentence, in the page's arena. */
const char *runtime_explain_absence(Page *page, const Trace *trace, Topic topic);
/* One flag for each process, by --process, in the page's arena. When none matches it is NULL, and
 * the page lacks an input. */
const bool *runtime_chosen_processes(Page *page, const Input *input, bool as_base);

bool runtime_next_list(const Page *page, RowId row, Jump *jump, Text *message);
#define RUNTIME_LIST_KEY                                                                           \
    {                                                                                              \
        MEANS_NEXT_LIST, KEY_ACTS, .hinted = true, .help = "go to the pane's next list",           \
                                   .act = runtime_next_list, .needs_no_input = true                \
    }
