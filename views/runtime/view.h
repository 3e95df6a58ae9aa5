/* The Runtime pane, whose lists are each a command. */
#pragma once

#include "views/page/view.h"

extern const View counters_view, heap_view, gc_view;
