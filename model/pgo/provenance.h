/* When and how profiles were collected, and how each follows from the one before. */
#pragma once

#include "model/core/number.h"
#include "model/pgo/history.h"
#include "model/pgo/profile.h"

/* 2025-11-04, with a time and an offset if wanted, as in 2025-11-04T09:30:00+01:00. */
bool provenance_parse_moment(const char *text, int64_t *moment);
Shown provenance_show_moment(int64_t moment);             /* 2025-11-04T08:30:00Z */
Shown provenance_show_day(int64_t moment);                /* 2025-11-04 */
double provenance_days_between(int64_t from, int64_t to); /* NAN when either is unknown */
/* The day in a version of the .NET build system, such as 1.0.0-prerelease.23566.3. */
int64_t provenance_moment_of_version(const char *version);

/* Gives the update the facts of its profile. `previous` may be NULL. */
void provenance_describe_history(ProfileHistory *history, ProfileUpdate *update,
                                 const Profile *profile, const Profile *previous);

/* "edge counts, .NET 10.0 Linux x64" */
void provenance_describe_collection(const Profile *profile, Text *out);
/* Appends what is known to differ, as in "Windows to Linux", and to `unsaid`, which may be NULL,
 * what either profile does not say. */
void provenance_difference(const Profile *before, const Profile *after, Text *out, Text *unsaid);
