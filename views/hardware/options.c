#include "views/hardware/options.h"

const Option OPTION_HARDWARE_STEP = {"step", VALUE_TIME, "TIME",
                                     .help = "a row for each such length of time"};
const Option OPTION_HARDWARE_INCLUSIVE = {"inclusive", VALUE_NONE,
                                          .help = "a function includes what it calls"};
