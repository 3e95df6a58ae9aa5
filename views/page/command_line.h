/* The batch command that gives a page. */
#pragma once

#include "views/page/page.h"

void command_line_of(const Page *page, Text *out);
/* Appends one word, quoted so that a shell takes it as it is. */
void command_add_shell_word(Text *out, const char *word);
