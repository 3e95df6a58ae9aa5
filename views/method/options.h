/* The ways that lead here from other pages. */
#pragma once

#include "views/page/options.h"
#include "views/page/page.h"

#define METHOD_COMMAND "method"

extern const Option OPTION_METHOD;

/* Leads to the page of the method with this name. Always true. */
bool method_jump(Jump *jump, const char *name);
/* A RowSource's `open`, for a row whose identity is a method's name. */
bool method_open_row(const Page *page, RowId row, Jump *jump);
