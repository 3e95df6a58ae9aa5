#pragma once

#include "views/page/view.h"

extern const View harness_view;

/* Appends "7 modes, 32 launches". */
void harness_summarise(const Input *input, Text *out);
