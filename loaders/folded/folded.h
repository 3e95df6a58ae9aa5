/* Folded stacks: one line for each stack, "outer;inner;leaf count". */
#pragma once

#include "loaders/format.h"

extern const Format folded_format;
