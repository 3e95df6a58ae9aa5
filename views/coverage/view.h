#pragma once

#include "views/view.h"

extern const View coverage_view;
