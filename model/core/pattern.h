/* A pattern is a substring, with ASCII letters in either case and * for any run of text. */
#pragma once

#include <stdbool.h>

#include "model/core/text.h"

bool pattern_matches(const char *pattern, Slice text);
