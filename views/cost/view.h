#pragma once

#include "views/view.h"

extern const View cost_view;
