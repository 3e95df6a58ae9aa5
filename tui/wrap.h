#pragma once

#include "views/page/display.h"
#include "views/page/lines.h"

/* Appends lines `first` to `end` - 1 of `lines` to `out` as safe text no wider than `width`. */
void wrap_lines(const Lines *lines, size_t first, size_t end, int width, Charset charset,
                Lines *out);
