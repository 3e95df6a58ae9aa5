#pragma once

#include "loaders/format.h"

extern const Format etl_format;
extern const PartReader etl_parts;
