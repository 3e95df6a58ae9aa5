/* The JavaScript module that gives a page its variables. clrlens-formats(5) defines its exports. */
#pragma once

#include "model/core/text.h"

#define PAGE_SCRIPT_PATH "/clrlens.js"

/* `environment` is as in a ChildRequest. */
NEVER_NULL const char *page_script_with(Strings environment, Arena *arena);
