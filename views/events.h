#pragma once

#include "views/view.h"

extern const View events_view;
