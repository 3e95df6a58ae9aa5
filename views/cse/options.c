#include "views/cse/options.h"

const Option OPTION_CSE_BENCHMARK = {"benchmark", VALUE_TEXT, "PAT",
                                     "only the benchmarks that match", .drills = true};
const Option OPTION_CSE_SHOW = {"show", VALUE_CHOICE, "WHAT",
                                "the rows: experiments (masks), tree, effects (CSEs) or benchmarks",
                                .choices = "experiments|tree|effects|benchmarks"};
const Option OPTION_CSE_DIFF = {"diff", VALUE_TEXT, "MASK",
                                "the code of a mask, or 'best', against the default's; or of A..B",
                                .drills = true};
const Option OPTION_REQUIRE_WIN = {
    "require-win", VALUE_NONE, .help = "gate: every benchmark has a confirmed win", .gate = true};
const Option OPTION_REQUIRE_FINISHED = {"require-finished", VALUE_NONE,
                                        .help = "gate: every search came to its end", .gate = true};
