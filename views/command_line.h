/* The batch command that gives a page. */
#pragma once

#include "views/page/page.h"

void command_line_of(const Page *page, Text *out);
