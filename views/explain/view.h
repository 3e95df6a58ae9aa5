#pragma once

#include "views/view.h"

extern const View explain_view;
