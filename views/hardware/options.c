#include "views/hardware/options.h"

const Option OPTION_HARDWARE_STEP = {"step", VALUE_TIME, "TIME",
                                     .help = "with --by time: the length of time in each row"};
const Option OPTION_HARDWARE_INCLUSIVE = {"inclusive", VALUE_NONE,
                                          .help = "a function includes what it calls"};
