#include "views/bench/options.h"

const Option OPTION_BENCH_JOB = {"job", VALUE_TEXT, "PAT", "only the jobs that match",
                                 .shared = true};
const Option OPTION_BENCH_BASE_JOB = {"base-job", VALUE_TEXT, "PAT",
                                      "gate: use this job as the baseline of the other jobs",
                                      .gate = true};
const Option OPTION_BENCH_GROUP = {"group", VALUE_CHOICE, "BY",
                                   "group by class, method, parameter or job",
                                   .choices = "class|method|parameter|job"};
const Option OPTION_BENCH_HISTORY = {
    "history", VALUE_NONE,
    .help = "follow each benchmark through all reports, and find where it changed"};
/* These are shared so that the overview judges by the same rules. */
const Option OPTION_BENCH_THRESHOLD = {"threshold", VALUE_PERCENT, "PCT",
                                       "ignore a change in time under PCT (default 5%)",
                                       .shared = true};
const Option OPTION_BENCH_LAUNCH_NOISE = {
    "launch-noise",
    VALUE_PERCENT,
    "PCT",
    "the noise to assume between launches when there are too few to measure it (default 10%)",
    .smaller_is_easier = true,
    .shared = true};
const Option OPTION_BENCH_PGO = {"pgo-effect", VALUE_NONE,
                                 .help = "compare PGO on with PGO off; with --base, say whether "
                                         "the profile or the code caused a change"};
const Option OPTION_BENCH_PGO_OFF = {"pgo-off", VALUE_TEXT, "PAT",
                                     .help = "the jobs or reports that ran with PGO off"};
