#pragma once

#include "views/page/view.h"

extern const View overview_view;
