#pragma once

#include "views/page/view.h"

extern const View info_view;

/* What the input holds, in a few words. */
void info_summarise_input(const Input *input, Text *out);
/* All that is known of it, under its name. */
void info_describe_input(const Input *input, Lines *out);
