#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/core/text.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD };

/* Takes one character from a slice that is not empty. A bad byte reads as U+FFFD. */
uint32_t utf8_next(Slice *text);
void utf8_add(Text *out, uint32_t code);
/* Characters that a terminal would act on, or that reorder the text around them. */
bool unicode_is_control(uint32_t code);
