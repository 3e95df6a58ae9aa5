#include "views/coverage/options.h"

const Option OPTION_COVERAGE_GROUP = {
    "group", VALUE_CHOICE, "BY", "one row for each assembly, namespace, type or reason for no R2R",
    .choices = "assembly|namespace|type|reason"};
const Option OPTION_COVERAGE_WITHIN = {"within", VALUE_TEXT, "NAME",
                                       "the methods of this row of --group", .drills = true};
const Option OPTION_COVERAGE_STATUS = {
    "status", VALUE_CHOICE, "KIND", "list only the methods of this status",
    .choices = "no-r2r|jit|r2r|r2r+jit|interpreted|interpreted+r2r|aot|ngen|unknown"};
