#pragma once

#include "model/harness/harness.h"

/* Notes in the launch how many methods of the profile the build's R2R images were compiled with. It
 * notes nothing when they do not say, or when the profile cannot be read. */
void build_profile_count(const char *folder, const char *profile, HarnessLaunch *launch);
