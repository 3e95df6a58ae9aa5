#include "views/bench/options.h"

const Option OPTION_BENCH_JOB = {"job", VALUE_TEXT, "PAT", "only the jobs that match",
                                 .shared = true};
const Option OPTION_BENCH_BASE_JOB = {"base-job", VALUE_TEXT, "PAT",
                                      "gate: compare the other jobs with this one", .gate = true};
const Option OPTION_BENCH_GROUP = {"group", VALUE_CHOICE, "BY",
                                   "group by class, method, parameter or job",
                                   .choices = "class|method|parameter|job"};
const Option OPTION_BENCH_HISTORY = {"history", VALUE_NONE,
                                     .help = "each case through all reports, with its steps"};
/* These are shared so that the overview judges by the same rules. */
const Option OPTION_BENCH_THRESHOLD = {"threshold", VALUE_PERCENT, "PCT",
                                       "a smaller change in time is the same (5%)", .shared = true};
const Option OPTION_BENCH_LAUNCH_NOISE = {"launch-noise",
                                          VALUE_PERCENT,
                                          "PCT",
                                          "assumed deviation between launches, with too few (10%)",
                                          .smaller_is_easier = true,
                                          .shared = true};
const Option OPTION_BENCH_PGO = {
    "pgo-effect", VALUE_NONE, .help = "PGO on against off, and whether a change is the profile's"};
const Option OPTION_BENCH_PGO_OFF = {"pgo-off", VALUE_TEXT, "PAT",
                                     .help = "the jobs or reports that ran with PGO off"};
