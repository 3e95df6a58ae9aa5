/* The harness.json of a results folder. Its traces load as inputs of their own. */
#pragma once

#include "loaders/format.h"

extern const Format harness_format;
