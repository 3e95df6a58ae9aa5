/* What version control knows about a profile. Each appends to the list, unless it fails. */
#pragma once

#include "model/core/error.h"
#include "model/core/progress.h"
#include "model/core/text.h"
#include "model/pgo/history.h"

/* With the history, it reads every version of the file. `progress` may be NULL. */
bool git_ask_about_file(const char *path, bool with_history, const Progress *progress,
                        GitFactsList *out, Error *error);
/* `pin` is FILE:PROPERTY, for an MSBuild file. */
bool git_ask_about_pin(const char *pin, GitFactsList *out, Error *error);
/* The last value that the project file gives it, outside comments; empty when there is none. */
Slice profile_git_property(Slice xml, const char *property);
