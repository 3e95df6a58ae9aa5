#include "views/coverage/options.h"

const Option OPTION_COVERAGE_GROUP = {"group", VALUE_CHOICE, "BY",
                                      "one row for each assembly, namespace or type",
                                      .choices = "assembly|namespace|type"};
const Option OPTION_COVERAGE_WITHIN = {"within", VALUE_TEXT, "NAME",
                                       "the methods of this row of --group", .drills = true};
