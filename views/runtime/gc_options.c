#include "views/runtime/gc.h"

const Option OPTION_GC_GROUP = {"group", VALUE_CHOICE, "BY",
                                "one row for each triggering method, reason or generation",
                                .choices = "trigger|reason|generation"};
const Option OPTION_GC_WITHIN = {"within", VALUE_TEXT, "NAME",
                                 "with --group: list the collections of this group",
                                 .drills = true};
const Option OPTION_GC_PAUSES = {"pauses", VALUE_NONE,
                                 .help = "list the single pauses, the longest first"};

GcGrouping gc_grouping(const Page *page)
{
    return query_is(&page->query, &OPTION_GC_GROUP, "reason")       ? GC_BY_REASON
           : query_is(&page->query, &OPTION_GC_GROUP, "generation") ? GC_BY_GENERATION
                                                                    : GC_BY_TRIGGER;
}
