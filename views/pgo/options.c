#include "views/pgo/options.h"

const Option OPTION_PGO_GROUP = {"group", VALUE_CHOICE, "BY",
                                 "the heat map: a row for each assembly or type",
                                 .choices = "assembly|type"};
const Option OPTION_GIT = {"git", VALUE_NONE, .shared = true,
                           .help = "ask git when the profile was committed, and about HEAD"};
const Option OPTION_PIN = {"pin", VALUE_TEXT, "FILE:PROPERTY",
                           "ask git about the MSBuild property that pins the profile",
                           .shared = true};
const Option OPTION_PGO_HISTORY = {"updates", VALUE_NONE,
                                   .help = "list the updates: in git, of a pin, or of a series"};
const Option OPTION_COLLECTED = {"collected",     VALUE_TEXT,
                                 "[INPUT=]DATE",  "when the profile was collected",
                                 .repeats = true, .shared = true};
const Option OPTION_COLLECTED_BUILD = {"collected-build", VALUE_TEXT,
                                       "[INPUT=]NAME",    "the build that it was collected on",
                                       .repeats = true,   .shared = true};
const Option OPTION_BUILD_DATE = {"build-date", VALUE_TEXT, "DATE",
                                  "the date of the build that consumes it, or now", .shared = true};
