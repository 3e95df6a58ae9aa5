#include "views/pgo/options.h"

const Option OPTION_PGO_GROUP = {"group", VALUE_CHOICE, "BY",
                                 "group by assembly or type, with a heat map of each",
                                 .choices = "assembly|type"};
const Option OPTION_GIT = {
    "git", VALUE_NONE, .shared = true,
    .help = "take the profile's date and history from git, and the build's date from HEAD"};
const Option OPTION_PIN = {
    "pin", VALUE_TEXT, "FILE:PROPERTY",
    "the same for a profile from a package, whose version this MSBuild property sets",
    .shared = true};
const Option OPTION_PGO_HISTORY = {
    "updates", VALUE_NONE,
    .help = "list the profile's updates, from --git, --pin or several files"};
const Option OPTION_COLLECTED = {"collected",     VALUE_TEXT,
                                 "[INPUT=]DATE",  "when the profile was collected",
                                 .repeats = true, .shared = true};
const Option OPTION_COLLECTED_BUILD = {"collected-build", VALUE_TEXT,
                                       "[INPUT=]NAME",    "the build that it was collected on",
                                       .repeats = true,   .shared = true};
const Option OPTION_BUILD_DATE = {"build-date", VALUE_TEXT, "DATE",
                                  "the date of the build that uses it, or `now`", .shared = true};
