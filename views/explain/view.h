#pragma once

#include "views/page/view.h"

extern const View explain_view;
