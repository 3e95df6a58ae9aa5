#pragma once

#include "views/page/view.h"

extern const View info_view;

/* What the input holds, in a few words. */
void input_summarise(const Input *input, Text *out);
/* All that is known of it, under its name. */
void input_describe(const Input *input, Lines *out);
