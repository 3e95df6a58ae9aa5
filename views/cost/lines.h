/* The cost of some methods by source line. */
#pragma once

#include "views/page/page.h"

bool cost_build_lines(Page *page, Error *error);
/* Leads to the instructions of the row's method. */
bool cost_lines_open_code(const Page *page, RowId row, Jump *jump);
