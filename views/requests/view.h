#pragma once

#include "views/page/view.h"

extern const View requests_view;
