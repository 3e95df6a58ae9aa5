/* The Runtime pane, which two commands share. */
#pragma once

#include "views/page/view.h"

extern const View counters_view, heap_view;
