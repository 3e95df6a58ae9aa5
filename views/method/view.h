#pragma once

#include "views/method/options.h"
#include "views/page/view.h"

extern const View method_view;
