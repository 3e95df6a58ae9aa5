#pragma once

#include "views/view.h"

extern const View overview_view;
