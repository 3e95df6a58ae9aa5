#pragma once

#include "views/cost/options.h"
#include "views/page/view.h"

extern const View cost_view;
