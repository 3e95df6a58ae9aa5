#pragma once

#include "model/core/text.h"

/* Appends one word, quoted so that a shell takes it as it is. */
void shell_word_add(Text *out, const char *word);
