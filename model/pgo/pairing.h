/* Which method of the baseline is which method of the new profile. */
#pragma once

#include "model/pgo/audit.h"

/* Appends the subject's methods to the audit, each with its partner, and then the base's others. */
void pairing_list_methods(Audit *audit, const Profile *subject, const Profile *base);
