#include "views/page/options.h"

#include "model/trace/platform.h"

const Option OPTION_SUBJECT = {
    "subject",       VALUE_TEXT,    "INPUT", "which of several inputs to show, by name or number",
    .repeats = true, .shared = true};
const Option OPTION_BASELINE = {"baseline",      VALUE_TEXT,
                                "INPUT",         "which input to compare with, by name or number",
                                .repeats = true, .shared = true};
const Option OPTION_FILTER = {"filter", VALUE_TEXT, "PAT", .help = "keep the rows that match"};
const Option OPTION_RAW = {
    "raw", VALUE_NONE,
    .help = "use the samples as recorded: keep waits, GC polls and compiler-generated names",
    .shared = true};
const Option OPTION_PLATFORM = {"platform",
                                VALUE_CHOICE,
                                "NAME",
                                "the platform that it ran on; on one without a JIT, code that is "
                                "not precompiled is interpreted",
                                PLATFORM_CHOICES,
                                .shared = true};
const Option OPTION_PROCESS = {"process", VALUE_TEXT, "NAME|PID", "only this process; * for all",
                               .shared = true};
const Option OPTION_THREAD = {"thread", VALUE_TEXT, "NAME|ID", "only this thread", .shared = true};
const Option OPTION_FROM = {"from", VALUE_TIME, "TIME",
                            "only from this time, such as 1.5s or 200ms", .shared = true};
const Option OPTION_TO = {"to", VALUE_TIME, "TIME", "only up to this time", .shared = true};
const Option OPTION_INTERVAL = {"interval", VALUE_TEXT, "NAME", "only within this named interval",
                                .shared = true};
const Option OPTION_SORT = {"sort", VALUE_TEXT, "KEY",
                            .help = "sort by a column, named by its key in --format json"};
const Option OPTION_REVERSE = {"reverse", VALUE_NONE, .help = "reverse the order"};
const Option OPTION_TOP = {"top", VALUE_WHOLE, "N", .help = "only the first N rows; 0 for all"};
const Option OPTION_DEPTH = {"depth", VALUE_WHOLE, "N",
                             .help = "unfold rows to N levels below the first"};
const Option OPTION_DETAIL = {"detail", VALUE_NONE, .help = "print each row's detail too"};
const Option OPTION_ASSEMBLIES = {"assemblies",    VALUE_TEXT,
                                  "DIR",           "the folder of the program's assemblies",
                                  .repeats = true, .shared = true};
const Option OPTION_OLD_ASSEMBLIES = {
    "old-assemblies",
    VALUE_TEXT,
    "DIR",
    "the folder of the assemblies that the profile was collected on",
    .repeats = true,
    .shared = true};
const Option OPTION_TRACED_CASE = {"benchmark", VALUE_TEXT, "PAT",
                                   "use this benchmark's trace, and only its measured iterations",
                                   .drills = true};

const Option *const scope_options[] = {SCOPE_OPTIONS, NULL};

void options_forget_order(Query *query)
{
    query_unset(query, &OPTION_SORT);
    query_unset(query, &OPTION_REVERSE);
}

void options_toggle_mode(Query *query, const Option *const *modes, const Option *mode)
{
    bool was_on = mode && query_has(query, mode);
    for (; *modes; modes++)
        query_unset(query, *modes);
    options_forget_order(query);
    if (mode && !was_on)
        query_set(query, mode, "");
}
