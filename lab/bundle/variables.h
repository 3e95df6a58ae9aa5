#pragma once

#include "model/study/study.h"

/* If the file is a plan, or results that hold one, adds the variables that it sets. */
void bundle_list_variables(const char *path, SealedContents *contents);
