/* `clrlens pgo --format mibc`, which writes the profiles themselves and no page. */
#pragma once

#include "cli/arguments.h"
#include "model/workspace.h"

bool mibc_output_is_wanted(const Arguments *arguments);
/* Refuses, before anything is loaded, what has no meaning for it. */
bool mibc_output_check(const Arguments *arguments, Error *error);
bool mibc_output_write(const Arguments *arguments, const Workspace *workspace, Error *error);
