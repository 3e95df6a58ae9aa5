#pragma once

#include "loaders/format.h"

extern const Format mibc_format, pgo_text_format;
