/* Builds a trace from the events of a NetTrace file. */
#pragma once

#include "loaders/format.h"

extern const Format nettrace_format;
