/* The harness.json of a results folder. Its traces load as inputs of their own. */
#pragma once

#include "loaders/format.h"

extern const Format harness_format;

/* A plan is no input, and is known only so that it can be refused with advice. */
bool harness_head_is_plan(Slice head);
