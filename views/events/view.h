#pragma once

#include "views/page/view.h"

extern const View events_view;
